package manual

import (
	"fmt"
	"slices"
	"strings"

	"example.com/wordcount/cmd/wordcount/internal/flags"
)

// Bash is the completion script for bash 3.2 and later.
func Bash() string {
	var b strings.Builder
	b.WriteString(`_wordcount() {
  local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD-1]} choices= IFS=$' \t\n'
  # bash splits --flag=value into three words.
  if [[ $word == = ]]; then
    flag+== word=
  elif [[ $flag == = ]]; then
    flag=${COMP_WORDS[COMP_CWORD-2]}=
  fi
  COMPREPLY=()
  case $flag in
`)
	for _, f := range flagsOf(flags.Every) {
		if f.Arg == "" || f.Arg == "FILE" || f.Arg == "DIR" {
			continue
		}
		names := []string{"--" + f.Name + "="}
		if f.Implied == "" {
			names = append(names, spellings(f)...)
		}
		action := "compopt +o default 2>/dev/null; return"
		if f.Choices != nil {
			action = "choices=" + quote(strings.Join(f.Choices, " "))
		}
		fmt.Fprintf(&b, "    %s) %s ;;\n", strings.Join(names, "|"), action)
	}
	b.WriteString("  esac\n  if [[ -z $choices && $word == -* ]]; then\n    case ${COMP_WORDS[1]} in\n")
	for _, u := range slices.Backward(flags.Usages()) {
		var names []string
		for _, f := range flagsOf(u.Command) {
			names = append(names, spellings(f)...)
		}
		fmt.Fprintf(&b, "      %s) choices=%s ;;\n", casePattern(u), quote(strings.Join(names, " ")))
	}
	fmt.Fprintf(&b, `    esac
  elif [[ $COMP_CWORD == 1 && -n $word && -z $(compgen -f -- "$word") ]]; then
    choices=%s
  fi
  # With no reply, bash completes file names.
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _wordcount wordcount
`, quote(strings.Join(flags.Every.Names(), " ")))
	return b.String()
}

// Zsh is the completion script for zsh, to be saved as _wordcount or sourced.
func Zsh() string {
	var b strings.Builder
	b.WriteString("#compdef wordcount\n\n_wordcount() {\n  local -a specs\n  case $words[2] in\n")
	for _, u := range slices.Backward(flags.Usages()) {
		fmt.Fprintf(&b, "    %s) specs=(\n", casePattern(u))
		for _, f := range flagsOf(u.Command) {
			for _, name := range spellings(f) {
				fmt.Fprintf(&b, "      %s\n", quote(zshSpec(name, f)))
			}
		}
		b.WriteString("    ) ;;\n")
	}
	fmt.Fprintf(&b, `  esac
  if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
    _alternative 'commands:command:(%s)' 'files:path:_files'
  else
    _arguments -s -S $specs '*:path:_files'
  fi
}

if [[ $funcstack[1] == _wordcount ]]; then
  _wordcount "$@"
else
  compdef _wordcount wordcount
fi
`, strings.Join(flags.Every.Names(), " "))
	return b.String()
}

// zshSpec describes one spelling of a flag to _arguments.
func zshSpec(name string, f flags.Flag) string {
	attach, value := "=", ":"+f.Arg+":"
	switch {
	case f.Arg == "":
		attach, value = "", ""
	case f.Implied != "":
		attach, value = "=-", ":"+value
	case !strings.HasPrefix(name, "--"):
		attach = "+"
	}
	switch {
	case f.Choices != nil:
		value += "(" + strings.Join(f.Choices, " ") + ")"
	case f.Arg == "FILE":
		value += "_files"
	case f.Arg == "DIR":
		value += "_files -/"
	}
	if f.Repeats {
		name = "*" + name
	}
	return name + attach + "[" + summary(f) + "]" + value
}

// Fish is the completion script for fish.
func Fish() string {
	var b strings.Builder
	fmt.Fprintf(&b, `function __wordcount_is
    set -l word (commandline -opc)[2]
    contains -- "$word" %s; or set word count
    contains -- $word $argv
end
`, strings.Join(flags.Every.Names(), " "))
	for _, u := range flags.Usages() {
		fmt.Fprintf(&b, "complete -c wordcount -n 'test (count (commandline -opc)) = 1' -a %s -d %s\n", u.Name, quote(u.Summary))
	}
	for _, f := range flagsOf(flags.Every) {
		fmt.Fprintf(&b, "complete -c wordcount -n '__wordcount_is %s' -l %s", strings.Join(f.Commands.Names(), " "), f.Name)
		if f.Short != "" {
			b.WriteString(" -s " + f.Short)
		}
		switch {
		case f.Arg == "":
		case f.Arg == "FILE":
			b.WriteString(" -r")
		case f.Arg == "DIR":
			b.WriteString(" -x -a '(__fish_complete_directories)'")
		case f.Implied != "":
			b.WriteString(" -f")
		default:
			b.WriteString(" -x")
		}
		if f.Choices != nil {
			b.WriteString(" -a " + quote(strings.Join(f.Choices, " ")))
		}
		fmt.Fprintf(&b, " -d %s\n", quote(summary(f)))
	}
	return b.String()
}

func spellings(f flags.Flag) []string {
	if f.Short == "" {
		return []string{"--" + f.Name}
	}
	return []string{"--" + f.Name, "-" + f.Short}
}

// casePattern matches the first argument of a command in a shell's case.
func casePattern(u flags.Usage) string {
	if u.Command == flags.Count {
		return "*"
	}
	return u.Name
}

// quote makes s one word in all three shells.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
