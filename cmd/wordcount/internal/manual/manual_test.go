package manual

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/wordcount/cmd/wordcount/internal/flags"
)

var update = flag.Bool("update", false, "rewrite docs/flags.md")

func TestFlagsPageIsCurrent(t *testing.T) {
	const page = "../../../../docs/flags.md"
	if *update {
		if err := os.WriteFile(page, []byte(Markdown()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(page); err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != Markdown() {
		t.Errorf("docs/flags.md is stale (%v); run this test with -update", err)
	}
}

func TestHelpIsCompleteAndFitsATerminal(t *testing.T) {
	for _, u := range flags.Usages() {
		help := Help(u.Command)
		for _, f := range flagsOf(u.Command) {
			if !strings.Contains(help, signature(f)+" ") {
				t.Errorf("the help of %s lacks --%s", u.Name, f.Name)
			}
		}
		for line := range strings.SplitSeq(help, "\n") {
			if len(line) > helpWidth {
				t.Errorf("too long: %s", line)
			}
		}
		for _, e := range u.Examples {
			if o, err := flags.Parse(strings.Fields(e.Line)[1:]); err != nil || o.Command != u.Command || o.Job.Validate() != nil {
				t.Errorf("%s is no example of %s: %v", e.Line, u.Name, err)
			}
		}
	}
}

// run gives a program a generated file as its last argument.
func run(t *testing.T, content, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "generated"), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, append(args, "./generated")...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

func TestManualPage(t *testing.T) {
	page := run(t, Man("1.0"), "groff", "-man", "-ww", "-Tascii", "-P-cbou")
	if strings.Contains(page, "warning") || !strings.Contains(page, `\x1f`) {
		t.Errorf("groff printed:\n%s", page)
	}
	for _, f := range flagsOf(flags.Every) {
		if !strings.Contains(page, signature(f)) {
			t.Errorf("the page lacks --%s", f.Name)
		}
	}
}

func TestBashCompletes(t *testing.T) {
	for typed, want := range map[string]string{
		"sh":             "show",
		"--min":          "--min-length --min-count",
		"show --min":     "--min-count",
		"-t l":           "letters lines",
		"a --format = j": "jsonl",
		"--stats =":      "text json",
		"--stats j":      "",
		"-o ''":          "",
	} {
		script := `. "$0"; COMP_WORDS=(wordcount ` + typed + `); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _wordcount; echo "${COMPREPLY[*]}"`
		if got := run(t, Bash(), "bash", "-c", script); got != want+"\n" {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestFishCompletes(t *testing.T) {
	for typed, want := range map[string]string{
		"sh":         "show",
		"--min-":     "--min-count --min-length",
		"show --min": "--min-count",
		"-t l":       "letters lines",
	} {
		script := "source $argv[1]; echo (complete -C 'wordcount " + typed + "' | string split -f1 \\t | sort)"
		if got := run(t, Fish(), "fish", "--no-config", "-c", script); got != want+"\n" {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

// zsh completes only on a terminal, so this checks what _arguments is given.
func TestZshDescribesTheCommandsFlags(t *testing.T) {
	const script = `compdef() {}; _arguments() { print -rl -- $@ }; . $0; words=(wordcount show -) CURRENT=3; _wordcount`
	specs := run(t, Zsh(), "zsh", "-f", "-c", script)
	if !strings.Contains(specs, "\n--sort=[Order the output]:ORDER:(key count)\n") || strings.Contains(specs, "--lower") {
		t.Errorf("got:\n%s", specs)
	}
}
