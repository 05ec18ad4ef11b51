package manual

import (
	"fmt"
	"strings"

	"example.com/wordcount/cmd/wordcount/internal/flags"
)

// Man is the manual page, in roff.
func Man(version string) string {
	var b strings.Builder
	item := func(term, meaning string) { fmt.Fprintf(&b, ".TP\n%s\n%s\n", roff("`"+term+"`"), roff(meaning)) }

	fmt.Fprintf(&b, ".TH WORDCOUNT 1 \"\" \"wordcount %s\" \"User Commands\"\n.nh\n.ad l\n", version)
	fmt.Fprintf(&b, ".SH NAME\nwordcount \\- %s\n.SH SYNOPSIS\n.nf\n", tagline)
	for _, u := range flags.Usages() {
		fmt.Fprintln(&b, roff(u.Synopsis))
	}
	b.WriteString(".fi\n.SH COMMANDS\n")
	for _, u := range flags.Usages() {
		item(u.Name, u.Summary+". "+u.Details)
	}
	b.WriteString(".SH OPTIONS\nThe commands that take a flag are in brackets, unless all do.\n")
	for _, topic := range flags.Topics(flags.Every) {
		fmt.Fprintf(&b, ".SS %s\n", topic.Title)
		for _, f := range topic.Flags {
			text := meaning(f)
			if f.Commands != flags.Every {
				text += " [" + strings.Join(f.Commands.Names(), ", ") + "]"
			}
			item(signature(f), text)
		}
	}
	b.WriteString(".SH EXIT STATUS\n")
	for _, e := range exitStatuses() {
		item(e.term, e.meaning)
	}
	b.WriteString(".SH ENVIRONMENT\n")
	for _, e := range environment() {
		item(e.term, e.meaning)
	}
	b.WriteString(".SH EXAMPLES\n")
	for _, u := range flags.Usages() {
		for _, e := range u.Examples {
			fmt.Fprintf(&b, ".TP\n%s:\n%s\n", roff(e.Purpose), roff("`"+e.Line+"`"))
		}
	}
	b.WriteString(".SH SEE ALSO\n.BR sort (1),\n.BR uniq (1),\n.BR wc (1)\n")
	return b.String()
}

// roff escapes one line of text and sets its `code` in bold.
func roff(text string) string {
	parts := strings.Split(strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`).Replace(text), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = `\fB` + parts[i] + `\fR`
	}
	return `\&` + strings.Join(parts, "")
}
