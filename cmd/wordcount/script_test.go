package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/script. Beside testscript's own commands, scripts
// have those below. TEXT may hold Go's escapes. $DATA is a directory of files
// from other writers, which is no part of the project and may be absent.
// $TABLES holds the Parquet and Arrow files that pyarrow wrote for our tests.
func TestScripts(t *testing.T) {
	data, err := filepath.Abs("../../../shared/data")
	if err != nil {
		t.Fatal(err)
	}
	tables, err := filepath.Abs("../../mr/internal/format/table/testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", sharedDir+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("DATA", data)
			env.Setenv("TABLES", tables)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "data" {
				return false, errors.New("unknown condition")
			}
			_, err := os.Stat(data)
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"want":      scripted(script.want),
			"fails":     scripted(script.fails),
			"only":      scripted(script.only),
			"add":       scripted(script.add),
			"unhex":     scripted(script.unhex),
			"chop":      scripted(script.chop),
			"pack":      scripted(script.pack),
			"unpack":    scripted(script.unpack),
			"archive":   scripted(script.archive),
			"column":    scripted(script.column),
			"reference": scripted(script.reference),
		},
	})
}

type script struct{ *testscript.TestScript }

func scripted(command func(script, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(script{ts}, args)
	}
}

func (s script) text(escaped string) string {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(escaped, `"`, `\"`) + `"`)
	s.Check(err)
	return text
}

func (s script) number(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

func (s script) append(name string, data []byte) {
	s.Check(os.MkdirAll(filepath.Dir(s.MkAbs(name)), 0o755))
	file, err := os.OpenFile(s.MkAbs(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	s.Check(err)
	_, err = file.Write(data)
	s.Check(errors.Join(err, file.Close()))
}

// want TEXT [FILE]: standard output, or FILE, is exactly TEXT.
func (s script) want(args []string) {
	if got, want := s.ReadFile(append(args, "stdout")[1]), s.text(args[0]); got != want {
		s.Fatalf("got %q, want %q", got, want)
	}
}

// fails STATUS PATTERN ARG...: wordcount prints no counts and one line of error.
func (s script) fails(args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](s.Exec("wordcount", args[2:]...)); ok {
		status = exit.ExitCode()
	}
	s.Check(checkFailure(status, s.number(args[0]), s.ReadFile("stderr"), args[1]))
	s.want([]string{""})
}

// only DIR NAME...: DIR holds these names and no others.
func (s script) only(args []string) {
	entries, err := os.ReadDir(s.MkAbs(args[0]))
	s.Check(err)
	if !slices.EqualFunc(entries, args[1:], func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		s.Fatalf("%s holds %v", args[0], entries)
	}
}

// add FILE TEXT [TIMES]: appends to FILE.
func (s script) add(args []string) {
	s.append(s.text(args[0]), bytes.Repeat([]byte(s.text(args[1])), s.number(append(args, "1")[2])))
}

// unhex FILE HEX: appends to FILE.
func (s script) unhex(args []string) {
	data, err := hex.DecodeString(args[1])
	s.Check(err)
	s.append(args[0], data)
}

// chop FILE N: drops the last N bytes.
func (s script) chop(args []string) {
	s.Check(os.Truncate(s.MkAbs(args[0]), int64(len(s.ReadFile(args[0]))-s.number(args[1]))))
}

// pack CODEC FILE SOURCE...: appends each SOURCE to FILE as a compressed member.
func (s script) pack(args []string) {
	for _, source := range args[2:] {
		data, err := compress(args[0], s.ReadFile(source))
		s.Check(err)
		s.append(args[1], data)
	}
}

// unpack gzip|zstd FILE: prints the content.
func (s script) unpack(args []string) {
	var r io.Reader
	var err error
	if packed := strings.NewReader(s.ReadFile(args[1])); args[0] == "gzip" {
		r, err = gzip.NewReader(packed)
	} else {
		r, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
	}
	s.Check(err)
	_, err = io.Copy(s.Stdout(), r)
	s.Check(err)
}

// archive tar|zip FILE DIR: archives what DIR holds.
func (s script) archive(args []string) {
	var b bytes.Buffer
	dir := os.DirFS(s.MkAbs(args[2]))
	if args[0] == "tar" {
		w := tar.NewWriter(&b)
		s.Check(errors.Join(w.AddFS(dir), w.Close()))
	} else {
		w := zip.NewWriter(&b)
		s.Check(errors.Join(w.AddFS(dir), w.Close()))
	}
	s.append(args[1], b.Bytes())
}

// column CSV NAME FILE: appends the values of a column to FILE.
func (s script) column(args []string) {
	rows, err := csv.NewReader(strings.NewReader(s.ReadFile(args[0]))).ReadAll()
	s.Check(err)
	i := slices.Index(rows[0], args[1])
	for _, row := range rows[1:] {
		s.append(args[2], []byte(row[i]+"\n"))
	}
}

// reference FILE...: standard output is what a plain Go map counts in the
// files, of which those named .bz2 are unpacked.
func (s script) reference(args []string) {
	var text []byte
	for _, name := range args {
		var r io.Reader = strings.NewReader(s.ReadFile(name))
		if strings.HasSuffix(name, ".bz2") {
			r = bzip2.NewReader(r)
		}
		content, err := io.ReadAll(r)
		s.Check(err)
		text = append(append(text, content...), '\n')
	}
	if got, want := s.ReadFile("stdout"), reference(string(text)); got != want {
		s.Fatalf("got %.300q, want %.300q", got, want)
	}
}
