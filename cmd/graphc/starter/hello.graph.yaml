# Greets whoever runs it, and still has a greeting when the look-up fails.
name: hello

inputs:
  greeting: {type: string, default: Hello}

state:
  user: string

start: look_up

nodes:
  look_up:
    exec: # other actions are `http`, `llm`, `graph`, `interrupt` and `wait`
      command: [whoami]
    timeout: 10s
    retry: {max_attempts: 3, delay: 100ms, errors: [timeout, exit]}
    set:
      user: ${{ result }}
    next: end
    fallback: guess # taken when the last attempt has failed

  guess:
    set:
      user: stranger
    next: end

outputs:
  message: ${{ inputs.greeting }}, ${{ state.user }}!
