// What the server sends, as far as the viewer reads it. openapi.yaml has the API's values in full,
// and package chronicle those of a run's page. Times that are numbers are Unix milliseconds.

/**
 * @typedef {object} Run
 * @property {string} run_id
 * @property {string} graph
 * @property {string} status
 * @property {string} created_at
 * @property {number} seq
 * @property {number} failures
 * @property {number} dead_letters
 * @property {number} [questions]
 * @property {string} [thread_id]
 * @property {string} [wakes_at]
 * @property {Record<string, unknown>} [inputs]
 */
/** @typedef {{runs: Run[], next_cursor: string | null, has_newer?: boolean}} Runs */
/** @typedef {{name: string, description: string, file: string, errors: number, warnings: number}} GraphEntry */
/** @typedef {{requests: number, prompt_tokens: number, cached_tokens: number, completion_tokens: number, cost: number | null}} Usage */
/**
 * @template T
 * @typedef {{name: string, from: number, size: number, total: number, entries: T[]}} List
 */
/**
 * @typedef {object} RunPage
 * @property {Run} run
 * @property {boolean} stopping
 * @property {boolean} in_finally
 * @property {boolean} given_up
 * @property {boolean} left_behind
 * @property {string[]} answered
 * @property {string | null} scenario
 * @property {string} [fork_of]
 * @property {string} [rerun_of]
 * @property {Trouble | null} error
 * @property {List<Question>} questions
 * @property {List<Trouble>} dead_letters
 * @property {List<Trouble>} failures
 * @property {List<Trouble>} healed
 * @property {Record<string, Usage> | null} usage
 * @property {List<Row>} walks
 * @property {Panel | null} panel
 */
/** @typedef {{id: string, node: string, place: string, message: string, data: unknown, approval?: boolean, until?: number}} Question */
/**
 * @typedef {object} Trouble
 * @property {string} place
 * @property {number | null} step
 * @property {string} [source]
 * @property {string} code
 * @property {string} message
 * @property {string} [tier]
 * @property {number} at
 * @property {string} [sequel]
 * @property {boolean} [covered]
 * @property {number} [repair]
 */
/**
 * @typedef {object} Row
 * @property {number} id
 * @property {string} label
 * @property {string} [state] a walk has none
 * @property {number} start
 * @property {number} end
 * @property {string} [summary]
 * @property {Usage} [usage]
 * @property {Bar[]} [bars]
 * @property {number} [holds]
 * @property {List<Row>} [inside]
 */
/** @typedef {{state: string, start: number, end: number, count: number}} Bar */
/** @typedef {{node: string, runs: number, rows: List<Row>, step: Row | null, around: Row[], item?: string, moments: List<Moment>, lead: number}} Panel */
/**
 * @typedef {object} Moment
 * @property {number} seq
 * @property {string} text
 * @property {string} [state]
 * @property {number} start
 * @property {number} [end]
 * @property {number} [until]
 * @property {number} [value_at]
 * @property {number} [attempt_id]
 * @property {{code: string, message: string, status?: number}} [fault]
 * @property {string} [breaker]
 * @property {Usage} [usage]
 */
/** @typedef {{action?: string, request?: unknown, value?: unknown, meta?: unknown}} MomentValues */
/** @typedef {Record<"inputs" | "env" | "outputs", Record<string, unknown> | null>} Results */

export {};
