package check

import (
	"path"
	"slices"
	"strings"

	"github.com/graphc/graphc/dsl"
)

var (
	shellOperators = wordSet("| || && ; > >> < 2> &>")
	shellBuiltins  = wordSet("cd export source . set unset alias")
	// These hand their arguments to a shell, or have operators of their own.
	runsItsArguments = wordSet("ssh su watch parallel tmux screen adb vagrant wsl expr test [ find cmd powershell pwsh")
	// These take a pattern or a program, in which any character may stand.
	takesCode = wordSet("awk gawk sed grep egrep rg tr jq yq perl ruby node php python python3 envsubst printf make")
	// These take the names of files, and match no pattern themselves.
	takesFiles = wordSet("cat ls rm cp mv wc head tail gzip gunzip chmod chown du stat touch sort md5sum sha1sum sha256sum sha512sum shasum " +
		"bzip2 xz zstd zcat chgrp rmdir ln shred")

	redirection   = pattern(`^(2>&1|[12]?>>?/[\w./-]+)$`)
	variable      = pattern(`\$\{?([A-Z][A-Z0-9_]+)\}?`)
	substitution  = pattern(`\$\((date|cat|pwd|whoami|hostname|git)\b`)
	flagAndValue  = pattern(`^(--?[A-Za-z][\w-]*) +\S`)
	findTest      = pattern(`^-(i?name|i?path|type|[acm](time|min)|size|m(ax|in)depth|user|group|perm|newer) +\S`)
	tarCreates    = pattern(`^(-?[a-zA-Z]{0,4}c[a-zA-Z]{0,4}|--create)$`)
	verbAndFlag   = pattern(`^[a-z][a-z-]* +--?[A-Za-z]`)
	quotedValue   = pattern(`^--[\w-]+=('[^']*'|"[^"]*")$`)
	assignment    = pattern(`^[A-Z_][A-Z0-9_]*=`)
	takesAnyValue = pattern(`(?i)^(-[cdeFmt]|--)$|^-.*(sep|delim|flags|args?|opts?|options?|message|title|body|text|command|cmd|pattern|regexp?|format|template)`)
)

const (
	shellHelp = "run it as `[sh, -c, SCRIPT]`, with its values under `env`"
	splitHelp = "give each flag and each value as an item of its own"
)

// checkCommand reports the first word that only a shell would understand.
func (p *pass) checkCommand(a actionUse) {
	command := items(a.args.Field("command"))
	if len(command) == 0 {
		return
	}
	if shell, scripts := findScripts(command, a.args.Field("stdin")); shell != "" {
		p.checkScript(a, command, scripts)
		return
	}
	first := outline(command[0])
	program := path.Base(first)
	switch {
	case shellBuiltins[first]:
		p.report(command[0].Span, "`%s` is a part of the shell, and no program", first).help("use `dir` and `env`, or " + shellHelp)
		return
	case strings.Contains(first, "=") && assignment().MatchString(first):
		p.report(command[0].Span, "this would be taken for the name of the program").help("set the variable under `env`")
		return
	case (program == "sh" || program == "bash") && len(command) == 2 && strings.Contains(outline(command[1]), " ") && !strings.HasSuffix(outline(command[1]), ".sh"):
		p.report(command[1].Span, "without `-c`, `%s` takes this for the name of a file", program).help("put `-c` before it")
		return
	}
	if program == "find" {
		p.checkFind(command)
	}
	for i, word := range command {
		if runsItsArguments[path.Base(outline(word))] && (i == 0 || outline(word) != "test") {
			return
		}
		if problem, help := p.shellWord(a, program, command, i); problem != "" {
			p.report(word.Span, "a command has no shell, so %s", problem).help("%s", help)
			return
		}
	}
}

// checkFind reports a test and its value in one argument. What follows `-exec` is another program's.
func (p *pass) checkFind(command []*dsl.Value) {
	for _, word := range command {
		switch text := outline(word); {
		case strings.HasPrefix(text, "-exec"), strings.HasPrefix(text, "-ok"):
			return
		case findTest().MatchString(text):
			p.report(word.Span, "a command has no shell, so this is one argument, with a space in it").help(splitHelp)
			return
		}
	}
}

// readsLocalFile reports whether a word is a file that `tar`, `scp` or `rsync` looks for under that very name.
// They do match patterns in an archive, on another host, and in the values of their flags.
func readsLocalFile(program string, command []*dsl.Value, i int) bool {
	if i == 0 || strings.ContainsAny(outline(command[i]), ": "+hole) {
		return false
	}
	if program == "tar" {
		return tarCreates().MatchString(outline(command[1]))
	}
	return program == "scp" || program == "rsync" && outline(command[i-1]) != "-f"
}

// shellWord says what a shell would have done with a word, or gives "".
func (p *pass) shellWord(a actionUse, program string, command []*dsl.Value, i int) (problem, help string) {
	word := outline(command[i])
	if !strings.ContainsAny(word, "|&;<>*~$ '\"") {
		return "", ""
	}
	isValue := i > 0 && takesAnyValue().MatchString(outline(command[i-1]))
	isOperand := func(v *dsl.Value) bool { return !strings.HasPrefix(outline(v), "-") }
	// The first operand of `grep` or `jq` is its pattern, and `tr` takes two.
	isCode := takesCode[program] && (program == "tr" || program == "printf" || !slices.ContainsFunc(command[min(1, i):i], isOperand))
	switch isLast := i == len(command)-1; {
	case isCode:
	case shellOperators[word] && !isLast && !isValue, redirection().MatchString(word):
		return "`" + word + "` is passed on as an argument", shellHelp
	case strings.HasPrefix(word, "~/") && !isValue:
		return "`~` is not the home folder here", "write the path out, or " + shellHelp
	case (takesFiles[program] || program == "grep" && !isValue || readsLocalFile(program, command, i)) &&
		strings.Contains(word, "*") && isOperand(command[i]) && !strings.HasPrefix(outline(command[max(i-1, 0)]), "--"):
		return "`*` is a part of the file's name, and matches nothing", shellHelp
	case takesCode[program] && isValue:
	case substitution().MatchString(word):
		return "`$(...)` is not run", "compute the value with `${{ }}` or in an earlier node, or " + shellHelp
	case p.namesVariable(a, program, word):
		return "`" + variable().FindString(word) + "` is passed on as it is", "write the value as `${{ }}`, or " + shellHelp
	case isValue || program == "echo":
	case flagAndValue().MatchString(word), i == 1 && verbAndFlag().MatchString(word):
		return "this is one argument, with a space in it", splitHelp
	case quotedValue().MatchString(word):
		return "the quotes are a part of this value", "remove them: an item of `command` is one argument, whatever it holds"
	}
	return "", ""
}

// namesVariable lets `${NAME}` alone pass for a program's own template, unless more speaks for a variable.
func (p *pass) namesVariable(a actionUse, program, word string) bool {
	found := variable().FindStringSubmatch(word)
	if found == nil || strings.Contains(word, "$ENV") { // jq's and Perl's
		return false
	}
	isDeclared := p.secrets.has(found[1]) || a.args.Field("env").Field(found[1]) != nil
	p.secrets.meant[found[1]] = true
	return isDeclared || takesFiles[program] || program == "echo" || program == "curl" ||
		!strings.Contains(found[0], "{") || strings.Contains(word, found[0]+"/")
}

// checkScript looks at a command that has a shell.
func (p *pass) checkScript(a actionUse, command, scripts []*dsl.Value) {
	if len(scripts) != 1 || scripts[0] == nil {
		return
	}
	script, env := outline(scripts[0]), a.args.Field("env")
	if at := slices.Index(command, scripts[0]); at >= 0 && at < len(command)-1 && !strings.ContainsAny(script, "$ \n"+hole) {
		p.report(command[at+1].Span, "the script is only the one word after `-c`, and does not use this").help("write the whole script as one item")
		return
	}
	if env != nil && env.Whole {
		return
	}
	for _, found := range variable().FindAllStringSubmatch(script, -1) {
		if name := found[1]; p.secrets.has(name) && env.Field(name) == nil && !strings.Contains(script, name+"=") {
			p.secrets.meant[name] = true
			p.report(p.narrow(scripts[0].Span, found[0]), "`$%s` is empty here: a program does not inherit the declared secrets", name).
				help("pass it on under `env`: `%s: ${{ secrets.%[1]s }}`", name)
			return
		}
	}
}
