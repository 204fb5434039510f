openapi: 3.1.0
info:
  title: graphc
  version: "1"
  description: Starts, follows and mends runs of the graphs that this server has. Later releases may add fields.
security: [{bearer: []}, {}]
paths:
  /v1/graphs:
    get:
      operationId: listGraphs
      summary: The graphs that are served
      responses:
        "200":
          description: By name
          content:
            application/json:
              schema:
                type: object
                required: [graphs]
                properties: {graphs: {type: array, items: {$ref: "#/components/schemas/Graph"}}}
        default: &error {$ref: "#/components/responses/Error"}
  /v1/graphs/{name}:
    parameters: &name [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getGraph
      summary: A graph, with its plan
      responses:
        "200": {description: The graph, content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}}
        default: *error
  /v1/graphs/{name}/diagram:
    parameters: *name
    get:
      operationId: drawGraph
      summary: A graph's diagram
      parameters: &format [{name: format, in: query, schema: {enum: [dot, mermaid, svg, png], default: dot}}]
      responses: &picture
        "200":
          description: The diagram. SVG and PNG need Graphviz on the server
          content: {text/vnd.graphviz: {}, text/plain: {}, image/svg+xml: {}, image/png: {}}
        default: *error
  /v1/graphs/{name}/runs:
    parameters: *name
    post:
      operationId: startRun
      summary: Start a run
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Start"}}}}
      responses: &launched
        "200":
          description: >-
            With `wait`: the run has ended or paused. With `Accept: text/event-stream`: the run's events from this request on,
            with every `token`, as `followRun` gives them. A refusal is JSON either way, and the run goes on if its client leaves
          content: {application/json: &runJSON {schema: {$ref: "#/components/schemas/Run"}}, text/event-stream: {}}
        "202": {description: The run is stored and goes on in the background, content: &run {application/json: *runJSON}}
        default: *error
  /v1/graphs/{name}/threads/{id}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
      - {name: id, in: path, required: true, description: "The thread's id, percent-encoded", schema: {type: string}}
    get:
      operationId: getThread
      summary: A thread, with its values
      responses:
        "200": {description: The thread, content: {application/json: {schema: {$ref: "#/components/schemas/Thread"}}}}
        default: *error
    delete:
      operationId: deleteThread
      summary: Delete a thread that no run holds, so that its next run starts afresh
      responses:
        "204": {description: It is deleted}
        default: *error
  /v1/runs:
    get:
      operationId: listRuns
      summary: Runs, the newest first
      parameters:
        - {name: graph, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {type: array, items: {$ref: "#/components/schemas/Status"}}}
        - name: search
          in: query
          description: The start of a run's id or text after its last hyphen, or text within its thread's id or within the first 100 characters of an input's value. Case does not count.
          schema: {type: string}
        - name: input
          in: query
          description: NAME=VALUE. The input is exactly that value, or is a list or an object that holds it. A run must match each.
          schema: {type: array, maxItems: 20, items: {type: string}}
        - {name: thread, in: query, description: A thread's whole id, schema: {type: string}}
        - name: needs_person
          in: query
          description: If true, only the runs that are paused, failed or killed, that are running with an open question, or that have ended with dead letters.
          schema: {type: boolean, default: false}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: cursor, in: query, description: The `next_cursor` of the page before, schema: {type: string}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [runs, next_cursor]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Row"}}
                  next_cursor: {type: [string, "null"]}
        default: *error
  /v1/runs/{id}:
    parameters: [&id {name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getRun
      summary: Where a run stands
      responses: &standing
        "200": {description: The run, content: *run}
        default: *error
  /v1/runs/{id}/events:
    parameters: [*id]
    get:
      operationId: followRun
      summary: A run's events, until it ends or pauses
      parameters: [{name: Last-Event-ID, in: header, description: The `seq` to go on after, schema: {type: integer}}]
      responses:
        "200":
          description: Server-sent events, named by their `type`. If the run failed, the last is `error`, with an error's body
          content: {text/event-stream: {}}
        default: *error
  /v1/runs/{id}/diagram:
    parameters: [*id]
    get:
      operationId: drawRun
      summary: A run, drawn on its plan
      parameters: *format
      responses: *picture
  /v1/runs/{id}/attempts/{attempt}:
    parameters: [*id, {name: attempt, in: path, required: true, description: An event's `attempt_id`, schema: {type: integer}}]
    get:
      operationId: getAttempt
      summary: What an attempt asked for. An expression that names a secret is shown as its source
      responses:
        "200":
          description: The attempt
          content:
            application/json:
              schema:
                type: object
                required: [attempt_id, node, label, action, request]
                properties: {attempt_id: {type: integer}, node: {type: string}, label: {type: string}, action: {type: [string, "null"]}, request: {}}
        default: *error
  /v1/runs/{id}/resume:
    parameters: [*id]
    post:
      operationId: resumeRun
      summary: Continue a failed, stopped, paused or killed run, or answer a question of one that is running
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Resume"}}}}
      responses: *launched
  /v1/runs/{id}/repair:
    parameters: [*id]
    post:
      operationId: repairRun
      summary: Try a run's dead letters again
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Repair"}}}}
      responses: *launched
  /v1/runs/{id}/stop:
    parameters: [*id]
    post:
      operationId: stopRun
      summary: Stop a run, and wait until it has stopped
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Stop"}}}}
      responses: *standing
  /v1/runs/{id}/fork:
    parameters: [*id]
    post:
      operationId: forkRun
      summary: Copy a run up to an event, as a stopped run
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Fork"}}}}
      responses: *standing
  /v1/callbacks/{token}:
    parameters: [{name: token, in: path, required: true, schema: {type: string}, description: The end of a URL that `callback()` gave}]
    get:
      operationId: lookAtCallback
      summary: The form of a question with `form`. It never answers
      security: []
      responses:
        "200": {description: The form, content: {text/html: {}, application/json: {schema: {type: object}}}}
        default: *error
    post:
      operationId: answerCallback
      summary: Answer the open or next question of a callback
      description: >-
        If the question has `form`, the reply is a page when the request accepts `text/html`, or when the body is from that
        page, and so starts with `graphc_form=`. Such a body may also only add or remove a row, which answers nothing.
        A page that has errors at its fields comes with the status 422.
      security: []
      requestBody: {content: {application/json: {}, application/x-www-form-urlencoded: {}, multipart/form-data: {}, text/plain: {}}}
      responses:
        "200":
          description: The answer is stored, or another was first, or the page has changed its rows
          content:
            text/html: {}
            application/json: {schema: {type: object, required: [status], properties: {status: {enum: [accepted, already_answered]}}}}
        default: *error
  /healthz:
    get:
      operationId: health
      summary: Whether the server can reach its store
      security: []
      responses:
        "200": {description: It can, content: {application/json: {schema: {type: object, properties: {status: {const: ok}}}}}}
        default: *error
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      responses:
        "200": {description: In the text format, content: {text/plain: {}}}
        default: *error
  /openapi.json:
    get:
      operationId: openapi
      summary: This document
      security: []
      responses:
        "200": {description: The document, content: {application/json: {schema: {type: object}}}}
        default: *error
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Error:
      description: A refusal, a failure of the server, or a run that was waited for and failed
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [code, message, details]
                properties: {code: {type: string}, message: {type: string}, details: {type: object}}
  schemas:
    Start:
      type: object
      additionalProperties: false
      properties:
        inputs: {type: [object, "null"]}
        run_id: {type: [string, "null"], description: Give one to make the request safe to repeat}
        wait: &wait {type: boolean, description: Answer only when the run has ended or paused}
        max_steps: &steps {type: integer, minimum: 0, maximum: 2147483647}
        concurrency: &concurrency {type: integer, minimum: 1, maximum: 2147483647}
        timeout: &timeout {type: [string, integer], description: 'Replaces that of every http, exec, llm, mcp and call node: "30s", "1h30m", or 0 for none'}
        tool_timeout: &toolTimeout {type: [string, integer], description: 'Replaces that of every tool, likewise'}
    Resume:
      type: object
      additionalProperties: false
      properties:
        answer: {description: For the run's question}
        interrupt: {type: string, description: "Which question that is, among several"}
        wait: *wait
        max_steps: *steps
        concurrency: *concurrency
        timeout: *timeout
        tool_timeout: *toolTimeout
    Repair:
      type: object
      additionalProperties: false
      properties: {wait: *wait, max_steps: *steps, concurrency: *concurrency, timeout: *timeout, tool_timeout: *toolTimeout}
    Stop:
      type: object
      additionalProperties: false
      properties:
        wait: &always {type: boolean, description: This route always waits}
    Fork:
      type: object
      additionalProperties: false
      required: [at]
      properties:
        at: {type: integer, description: The `seq` of the last event to copy}
        id: {type: string, description: The copy's id}
        run_id: {type: string, description: The same as `id`}
        wait: *always
    Status: {enum: [completed, degraded, failed, paused, stopped, running, killed]}
    Graph:
      type: object
      required: [name, description, inputs, starts_programs]
      properties:
        name: {type: string}
        description: {type: string}
        inputs:
          type: array
          items:
            type: object
            required: [name]
            properties: {name: {type: string}, schema: {type: object}, required: {type: boolean}, default: {}}
        starts_programs: {type: boolean}
        plan: {type: object}
    Row:
      type: object
      required: [run_id, graph, status, created_at, updated_at, failures, dead_letters, seq, plan_hash, inputs]
      properties:
        run_id: {type: string}
        graph: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        created_at: &time {type: string, format: date-time}
        updated_at: *time
        expires_at: *time
        failures: {type: integer}
        dead_letters: {type: integer}
        seq: {type: integer}
        plan_hash: {type: string}
        inputs: {type: object, description: "A value of over 60 characters is shortened to a string: the start of its text or JSON, and `…`."}
        questions: {type: integer, description: How many are open. Absent if there are none.}
        wakes_at: {type: string, format: date-time, description: When a sleeping run goes on.}
        takeovers: {type: integer, description: How often servers have taken the run over since it last got on.}
        thread_id: &thread {type: string, description: Only if the graph has a `thread`}
    Thread:
      type: object
      required: [graph, thread_id, version, updated_at, held, values]
      properties:
        graph: {type: string}
        thread_id: {type: string}
        version: {type: integer, description: How often it has changed}
        updated_at: *time
        latest_run: {type: string, description: "Absent after a change by hand, and once that run is pruned"}
        held: {type: boolean, description: "Whether its latest run is running, paused or killed"}
        values: {type: object}
    Run:
      type: object
      required: [run_id, graph, status, outputs, failures, dead_letters, interrupts, error]
      properties:
        run_id: {type: string}
        graph: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        thread_id: *thread
        outputs: {type: object}
        failures: &failures {type: array, items: {$ref: "#/components/schemas/Failure"}}
        dead_letters: *failures
        interrupts:
          type: array
          items:
            type: object
            required: [id, node, message, data]
            properties:
              id: {type: string}
              node: {type: string}
              message: {type: string}
              data: {}
              approval: {type: boolean, description: "True if it asks whether a tool may be called. Answer with a boolean, or with `approved` and `note`."}
        error:
          type: [object, "null"]
          required: [code, message, node, cause, context]
          properties:
            code: {type: string}
            message: {type: string}
            node: {type: [string, "null"]}
            cause: {anyOf: [{$ref: "#/components/schemas/Failure"}, {type: "null"}]}
            context: {type: [object, "null"]}
        usage:
          type: object
          description: By `provider/model`. Absent until a model has reported some
          additionalProperties:
            type: object
            required: [requests, prompt_tokens, cached_tokens, completion_tokens, total_tokens, cost]
            properties:
              requests: {type: integer}
              prompt_tokens: {type: integer}
              cached_tokens: {type: integer, description: Among the prompt's}
              completion_tokens: {type: integer}
              total_tokens: {type: integer}
              cost: {type: [number, "null"], description: Null if the model has no `price`}
    Failure:
      type: object
      required: [source, node, code, message, status, attempts, tier, at, index, item]
      properties:
        source: {type: string}
        node: {type: string}
        code: {type: string}
        message: {type: string}
        status: {type: [integer, "null"]}
        attempts: {type: integer}
        tier: {enum: [core, supplementary]}
        at: *time
        index: {type: [integer, "null"]}
        item: {}
