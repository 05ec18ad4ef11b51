package manual

import (
	"fmt"
	"strings"

	"example.com/wordcount/cmd/wordcount/internal/flags"
)

// Markdown is the page docs/flags.md.
func Markdown() string {
	var b strings.Builder
	table := func(title string, columns ...string) {
		fmt.Fprintf(&b, "\n## %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat(" --- |", len(columns)))
	}
	row := func(term string, cells ...string) {
		fmt.Fprintf(&b, "| `%s` | %s |\n", term, strings.Join(cells, " | "))
	}

	b.WriteString("<!-- Generated from the flag table by `go test ./cmd/wordcount/internal/manual -update`. -->\n\n")
	b.WriteString("# Commands and flags\n\n`wordcount --help` and the manual page say the same as this page.\n")
	table("Commands", "command", "meaning")
	for _, u := range flags.Usages() {
		row(u.Synopsis, u.Summary+". "+u.Details)
	}
	b.WriteString("\nThe command comes before any flag. To count a file that has a command's name, write `./show`.\n")
	for _, topic := range flags.Topics(flags.Every) {
		table(topic.Title, "flag", "commands", "meaning")
		for _, f := range topic.Flags {
			commands := "all"
			if f.Commands != flags.Every {
				commands = strings.Join(f.Commands.Names(), ", ")
			}
			row(signature(f), commands, meaning(f))
		}
	}
	table("Exit status", "status", "meaning")
	for _, e := range exitStatuses() {
		row(e.term, e.meaning)
	}
	table("Environment", "variable", "meaning")
	for _, e := range environment() {
		row(e.term, e.meaning)
	}
	return b.String()
}
