package check

import (
	"path"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var shellInjection = Check{
	Code:     "shell-injection",
	Severity: diag.Error,
	Summary:  "A `${{ }}` stands in the script that is given to a shell.",
	Reason: "The shell would run the value as code, so whoever controls the data could run any command. Pass it " +
		"through `env`, or as an argument after the script, where it stays data.",
	Bad: `name: count
inputs:
  file: string
start: count
nodes:
  count:
    exec:
      command: [sh, -c, "sort ${{ inputs.file }} | uniq -c"]
    next: end
`,
	Good: `name: count
inputs:
  file: string
start: count
nodes:
  count:
    exec:
      command: [sh, -c, 'sort -- "$FILE" | uniq -c']
      env:
        FILE: ${{ inputs.file }}
    next: end
`,
	run: checkShellInjection,
}

func checkShellInjection(p *pass) {
	check := func(action *dsl.Action) {
		if action == nil {
			return
		}
		shell, scripts := findScripts(items(action.Args.Field("command")), action.Args.Field("stdin"))
		for _, script := range scripts {
			if script != nil && len(script.Exprs) > 0 {
				p.report(script.Exprs[0].Span, "`%s` would run this value as part of its script", shell).
					help("pass the value under `env`, and use it in the script as a quoted variable: \"$NAME\"")
				return
			}
		}
	}
	for _, tool := range p.tree.Tools {
		check(tool.Action)
	}
	for _, n := range p.nodes {
		check(n.Action)
	}
}

// findScripts returns a command's shell and what it takes as code. The shell
// need not come first, as in `env A=1 bash -c` or `docker run image sh -c`.
func findScripts(command []*dsl.Value, stdin *dsl.Value) (shell string, scripts []*dsl.Value) {
	for i, word := range command {
		text, _ := constantText(word)
		rest := command[i+1:]
		switch shell = strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(text, `\`, "/"))), ".exe"); shell {
		case "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh":
			script, fromStdin := posixScript(rest)
			if script != nil {
				return shell, []*dsl.Value{script}
			}
			if fromStdin && i == 0 { // later on, a bare `sh` is as likely a word to search for
				return shell, []*dsl.Value{stdin}
			}
		case "cmd", "powershell", "pwsh": // these join all that follows into the script
			for j, option := range rest {
				if text, _ := constantText(option); slices.Contains([]string{"/c", "/k", "-c", "-command"}, strings.ToLower(text)) {
					return shell, rest[j+1:]
				}
			}
		}
	}
	return "", nil
}

// posixScript reads a shell's options. With `c` among them, the first operand
// is the script. With no operand, or with `s`, the script is standard input.
func posixScript(arguments []*dsl.Value) (script *dsl.Value, fromStdin bool) {
	inline, options := false, true
	for i := 0; i < len(arguments); i++ {
		switch text, _ := constantText(arguments[i]); {
		case !options || !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+"):
			if inline {
				return arguments[i], false
			}
			return nil, fromStdin
		case text == "--":
			options = false
		case text == "--rcfile" || text == "--init-file":
			i++
		case strings.HasPrefix(text, "--"):
			inline = inline || text == "--command"
		default:
			inline, fromStdin = inline || strings.Contains(text, "c"), fromStdin || strings.Contains(text, "s")
			i += strings.Count(strings.ToLower(text), "o") // as in `-o pipefail`
		}
	}
	return nil, true
}
