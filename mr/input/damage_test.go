package input_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/tokens"
)

func TestEveryCutOfAnArchiveIsAnError(t *testing.T) {
	list := members([]string{prose(seeded(1), 100), prose(seeded(2), 100)})
	for _, c := range []struct {
		name       string
		data       []byte
		from, step int // a shorter start is not recognized
	}{
		{"gzip", gzipped(list[0].data), 4, 1},
		{"zip", zipped(list...), 4, 1},
		{"tar.gz", gzipped(tarred(list...)), 4, 1},
		{"tar", tarred(list...), 288, 32},
		{"parquet", parquetOf("a b\nc"), 8, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			for n := c.from; n < len(c.data); n += c.step {
				j := pipes(c.data[:n])
				if n%3 == 0 {
					j = reads(write(t, dir, "cut", c.data[:n]))
				}
				if j.Threads = 1; c.name == "parquet" {
					j = form{field: "text"}.configure(j)
				}
				j.refuses(t, j.Sources[0].Path, "Input.SkipBad")
			}
		})
	}
}

func TestSkipBadKeepsWholeWordsBeforeTheDamage(t *testing.T) {
	first, second := prose(seeded(1), 500), prose(seeded(2), 3000)
	data := tarred(members([]string{first, second})...)
	start := bytes.Index(data, []byte(second))
	for n := 600; n < len(second); n += 97 {
		j := pipes(data[:start+n])
		j.Input.SkipBad, j.SplitSize = true, n%50
		kept := second[:strings.LastIndexAny(strings.TrimSuffix(second[:n], "\r"), " \r\n")+1]
		if got := j.check(t, first, kept); len(got.skipped) != 1 || !strings.Contains(got.skipped[0], "pipe:d/1.txt") {
			t.Fatalf("skipped %q, want the second member once", got.skipped)
		}
	}
}

func TestSkipBadGoesOnToTheNextMember(t *testing.T) {
	list := []member{{"a", []byte("a")}, {"bad.gz", gzipped([]byte("half"))[:14]}, {"bad.zip", zipped()[:30]}, {"b", []byte("b")}}
	for _, data := range [][]byte{tarred(list...), zipped(list...)} {
		j := pipes(data)
		j.Input.SkipBad = true
		if got := j.check(t, "a", "b"); len(got.skipped) != 2 {
			t.Errorf("skipped %q, want two members", got.skipped)
		}
	}
}

func TestCorruptArchives(t *testing.T) {
	tar := tarred(member{"m", []byte("some text")})
	wrongSum := gzipped(tar)
	wrongSum[len(wrongSum)-6]++
	pipes(wrongSum).refuses(t, "checksum")
	pipes(bytes.Replace(zipped(member{"m", []byte("some text")}), []byte("some"), []byte("same"), 1)).refuses(t, "pipe:m", "checksum")
	pipes(append(bytes.Clone(tar), "more"...)).refuses(t, "followed by other data")
	pipes(append(bytes.Clone(tar), "\xa6\x4c\x32\x2e\xd6\x14\xae\xdbthe index of pixz"...)).check(t, "some text")
	pipes(make([]byte, 10240)).check(t)
	deflate64 := zipped(member{"m", []byte("some text")})
	deflate64[bytes.Index(deflate64, []byte("PK\x01\x02"))+10] = 9
	pipes(deflate64).refuses(t, "pipe:m", "Deflate64")
	pipes(bytes.Join([][]byte{tar, tar}, make([]byte, 10240))).check(t, "some text", "some text")
}

func TestNestingLimit(t *testing.T) {
	data := []byte("deep")
	for i := range 8 {
		data = [...][]byte{gzipped(data), tarred(member{"t", data}), zipped(member{}, member{"z", data})}[i%3]
	}
	pipes(data).check(t, "deep")
	pipes(gzipped(data)).refuses(t, "nested more than 8")
}

func TestTextThatStartsLikeAnArchive(t *testing.T) {
	for _, text := range []string{"PK PK", "BZh a", "PAR1 of the text", strings.Repeat("0", 257) + "ustar " + strings.Repeat("0", 300)} {
		pipes([]byte(text)).check(t, text)
	}
}

func TestSpoolLeavesNothing(t *testing.T) {
	data := zipped(member{"m", []byte("a")})
	j := pipes(data)
	j.TempDir = t.TempDir()
	j.check(t, "a")
	if left, err := os.ReadDir(j.TempDir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
	j = pipes(data)
	j.Input.SkipBad = true
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	j.refuses(t, "Job.TempDir")
}

func TestUndecodableLines(t *testing.T) {
	lone := wide(binary.LittleEndian, "a b\r\nc ! d\r\n\ufffd e")
	lone = bytes.Replace(lone, []byte{'!', 0}, []byte{0, 0xd8}, 1)
	for _, c := range []struct {
		data           []byte
		encoding, kept string
	}{
		{lone, "", "a b \ufffd e"},
		{[]byte("\xb4\xca a\nb \x81 c\n\xc6\xb5"), "gbk", "词 a 频"},
		{append(wide(binary.BigEndian, "a\nodd"), 0), "latin1", "a"},
	} {
		for size := range 12 {
			j, lenient := pipes(c.data), pipes(c.data)
			j.Input, j.SplitSize = input.Options{Encoding: c.encoding}, size
			j.refuses(t, "not valid", "Input.Encoding (Input.SkipBad")
			lenient.Input, lenient.SplitSize = input.Options{Encoding: c.encoding, SkipBad: true}, size
			if got := lenient.check(t, c.kept); len(got.skipped) != 1 {
				t.Errorf("skipped %q, want one line", got.skipped)
			}
		}
	}
}

func TestUndecodableBytesInADroppedWord(t *testing.T) {
	j := pipes([]byte(strings.Repeat("x", 2<<20) + "\xff a"))
	j.Input.Encoding, j.Tokens.MaxLength, j.MaxKey = "gbk", 10, 100
	j.refuses(t, "byte 2097152", "Input.Encoding")
}

func TestFieldErrors(t *testing.T) {
	job := func(data []byte, field string, skipBad bool) job {
		j := reads(write(t, t.TempDir(), "f", data))
		j.Input, j.Tokens, j.SplitSize = input.Options{Field: field, SkipBad: skipBad}, tokens.Options{}, 20
		return j
	}
	broken := []byte("{\"text\":\"a\"}\n{\"text\":\"b\n{\"text\":{}}\n{\"text\":\"c\"}")
	job(broken, "text", false).refuses(t, "byte", "Input.SkipBad")
	if got := job(broken, "text", true).check(t, "a c"); len(got.skipped) != 2 {
		t.Errorf("skipped %q, want two records", got.skipped)
	}
	for _, skipBad := range []bool{false, true} {
		job([]byte("\n{\"content\":\"a\"}\n{\"content\":\"b\"}\n"), "text", skipBad).refuses(t, `"text"`, "content")
		job(parquetOf("a"), "", skipBad).refuses(t, "Input.Field", "text")
		job(parquetOf("a"), "content", skipBad).refuses(t, "content", "text")
	}
	job([]byte("{}\n{}\n"), "text", false).refuses(t, `"text"`, "no fields")
	if _, err := job([]byte(`{"id":1,"te`), "text", true).runIn(t.Context()); !errors.Is(err, mr.ErrAllSkipped) {
		t.Errorf("skipping the only record gave %v", err)
	}
	job([]byte("\n\n"), "text", false).check(t)
	job([]byte(`{"text":null}`), "text", false).check(t)
}

func TestLongParquetValueIsChargedBeforeItIsCopied(t *testing.T) {
	long := strings.Repeat("long value ", 1_000_000)
	text := "a\n" + long + strings.Repeat("\nz", 20) // the footer holds the least value and the greatest
	j := form{field: "text"}.configure(reads(write(t, t.TempDir(), "f", parquetOf(text))))
	j.check(t, text)
	j.Input.SkipBad, j.Memory = true, mr.MinMemory
	j.refuses(t, "Job.Memory")
}

func TestFileThatShrinks(t *testing.T) {
	for name, data := range map[string][]byte{"plain": []byte(prose(seeded(1), 200_000)), "tar": tarred(member{"m", []byte(prose(seeded(1), 200_000))})} {
		path := write(t, t.TempDir(), name, data)
		j := reads(path).calling(sync.OnceFunc(func() { sure(os.Truncate(path, 150_000)) }))
		j.SplitSize, j.Threads = 1000, 1
		j.refuses(t, name, "shrank")
	}
}

func TestFileThatVanishes(t *testing.T) {
	for _, skipBad := range []bool{false, true} {
		dir := t.TempDir()
		j := reads(write(t, dir, "first", "a"), write(t, dir, "second", "b"))
		j.Threads, j.Input.SkipBad = 1, skipBad
		j = j.calling(func() { sure(os.Remove(filepath.Join(dir, "second"))) })
		if !skipBad {
			j.refuses(t, "second", "Input.SkipBad")
		} else if got := j.check(t, "a"); len(got.skipped) != 1 {
			t.Errorf("skipped %q, want one file", got.skipped)
		}
	}
}

// FuzzContent checks that whatever some bytes are taken for, reading them ends,
// and does not depend on the split size.
func FuzzContent(f *testing.F) {
	for _, form := range forms {
		f.Add(form.pack("a b\nc", "d"), form.field != "", uint8(3))
	}
	f.Fuzz(func(t *testing.T, data []byte, records bool, size uint8) {
		var results [2]counts
		for i := range results {
			j := pipes(data)
			j.Threads, j.SplitSize, j.Memory = 1, i*(int(size)+1), 64<<20
			if records {
				j = form{field: "text"}.configure(j)
			}
			got, err := j.runIn(t.Context())
			if err != nil {
				return
			}
			results[i] = got.counts
		}
		same(t, results[1], results[0])
	})
}
