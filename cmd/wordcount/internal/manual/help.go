package manual

import (
	"fmt"
	"strings"

	"example.com/wordcount/cmd/wordcount/internal/flags"
)

const (
	helpWidth  = 80
	helpIndent = 26 // the column where a flag's meaning starts
)

// Help is the text of --help. That of the default command introduces the others.
func Help(c flags.Command) string {
	var b strings.Builder
	var usage flags.Usage
	b.WriteString("Usage:\n")
	for _, u := range flags.Usages() {
		if u.Command == c {
			usage = u
		}
		if u.Command == c || c == flags.Count {
			fmt.Fprintf(&b, "  %-37s%s\n", u.Synopsis, u.Summary)
		}
	}
	fmt.Fprintf(&b, "\n%s\n\nExamples:\n", wrap(usage.Details, 0))
	for _, e := range usage.Examples {
		fmt.Fprintf(&b, "  # %s\n  %s\n", e.Purpose, e.Line)
	}
	for _, topic := range flags.Topics(c) {
		fmt.Fprintf(&b, "\n%s:\n", topic.Title)
		for _, f := range topic.Flags {
			name := signature(f)
			if f.Short == "" {
				name = "    " + name
			}
			fmt.Fprintf(&b, "  %-*s%s\n", helpIndent-2, name, wrap(meaning(f), helpIndent))
		}
	}
	if c == flags.Count {
		b.WriteString("\nEach command has its own help, such as: wordcount show --help\n")
	}
	return b.String()
}

// wrap breaks text that starts at column indent into lines that start there too.
func wrap(text string, indent int) string {
	var lines []string
	for word := range strings.FieldsSeq(plain(text)) {
		if last := len(lines) - 1; last >= 0 && indent+len(lines[last])+1+len(word) <= helpWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}
