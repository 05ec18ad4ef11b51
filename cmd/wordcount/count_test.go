package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

func TestEverySplitSizeGivesOneAnswer(t *testing.T) {
	s := newSandbox(t)
	s.write("spaces", "to\r\nto\u00a0understanding\u3000to")
	s.write("phrases", "x  y\tz\nz x y\n")
	for size := 1; size <= 25; size++ {
		split := "--split-size=" + strconv.Itoa(size)
		s.wordcount(split, "spaces").prints("to\t3\nunderstanding\t1\n")
		s.wordcount(split, "-n", "2-3", "phrases").prints("x y\t2\nx y z\t1\ny z\t1\nz x\t1\nz x y\t1\n")
	}
}

func TestTokensThatDifferInTheLastByte(t *testing.T) {
	lengths := []int{254, 255, 256, 65535, 65536, 3_000_000}
	for n := range 70 {
		lengths = append(lengths, n)
	}
	var text strings.Builder
	for _, n := range lengths {
		fmt.Fprintf(&text, "%[1]s1 %[1]s2 %[1]s1\n", strings.Repeat("q", n))
	}
	s := newSandbox(t)
	s.write("long", text.String())
	s.wordcount("long").prints(reference(text.String()))
}

func TestStandardInputGoesOnFromItsOffset(t *testing.T) {
	s := newSandbox(t)
	s.write("table", "header\n"+strings.Repeat("row\n", 1<<20))
	file, err := os.Open(s.path("table"))
	s.check(err)
	defer file.Close()
	_, err = file.Seek(int64(len("header\n")), io.SeekStart)
	s.check(err)
	s.wordcount().from(file).prints("row\t1048576\n")
}

func TestEveryCutOfAnArchiveIsAnError(t *testing.T) {
	text := strings.Repeat("one two three four five six seven\n", 3)
	for _, codec := range []string{"gzip", "zstd", "xz", "lz4", "bzip2"} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			whole, err := compress(codec, text)
			if codec == "bzip2" { // Go has no encoder
				whole, err = hex.DecodeString("425a6839314159265359466b518700002051800010400003619fc0200050a600008fd553464f426d4c25e29d32ea1c5d759b" +
					"4c3e69dbd4a9b5d4e3310c292d2cfc5dc914e1424119ad461c")
			}
			s.check(err)
			s.write("whole", string(whole))
			s.wordcount("whole").prints(reference(text))
			// Fewer bytes than these cannot be told from text.
			for n := 12; n < len(whole); n++ {
				name := "cut" + strconv.Itoa(n)
				s.write(name, string(whole[:n]))
				s.wordcount(name).fails(1, name)
			}
		})
	}
}

func TestShardsCoverTheInputOnce(t *testing.T) {
	s := newSandbox(t)
	plain, small := large().text[:2_000_000], "packed words packed\n"
	packed, err := compress("gzip", small)
	s.check(err)
	s.write("plain", plain)
	s.write("packed", string(packed))
	var parts strings.Builder
	for i := range 3 {
		parts.WriteString(s.wordcount("--shard", fmt.Sprint(i, "/3"), "plain", "packed").succeeds())
	}
	s.wordcount("--counts").from(strings.NewReader(parts.String())).prints(reference(plain + "\n" + small))
}

func TestBeyondMemory(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"by key":       {[]string{large().path}, large().byKey},
		"piped":        {[]string{"--spill-codec", "zstd", "-"}, large().byKey},
		"many threads": {[]string{"-j", "64", large().path}, large().byKey},
		"by count":     {[]string{"--sort", "count", large().path}, large().byCount},
		"report":       {[]string{"--report", os.DevNull, "--top", "2", large().path}, "10000000\t3\n10000049\t3\n"},
		// No one spill holds a key three times.
		"minimum": {[]string{"--min-count", "3", "-"}, large().byCount[:strings.Index(large().byCount, "10000007\t2")]},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			p := s.wordcount(append(c.args, "-S", "64M", "--stats=json")...).from(strings.NewReader(large().text))
			p.prints(c.want)
			stats := p.stats()
			if stats.Spills == 0 || stats.SpilledBytes == 0 || stats.Keys == nil || *stats.Keys != largeKeys {
				t.Errorf("want spills and %d keys: %s", largeKeys, &p.stderr)
			}
			p.peaksWithin(64 << 20)
			s.wantOnly("")
		})
	}
}

func (p *process) peaksWithin(limit int64) {
	p.box.Helper()
	if peak := p.stats().PeakMemory; peak > limit || peak == 0 && runtime.GOOS == "linux" {
		p.box.Errorf("%v: the peak is %d bytes, want at most %d", p.Args[1:], peak, limit)
	}
}

// The input never ends, so only a refusal that comes early comes at all.
func TestLimitsAreRefusedAtOnce(t *testing.T) {
	const hugeWindow = "\x28\xb5\x2f\xfd\x00\xa8\x31\x00\x00"
	s := newSandbox(t)
	s.wordcount().from(endless(0)).fails(1, "standard input.*--max-length")
	s.wordcount("-S", "64M").from(endless('x')).fails(1, "--max-length")
	s.wordcount("-S", "64M", "-t", "lines").from(endless(' ')).fails(1, "--max-length")
	s.wordcount("-S", "64M", "--field", "t").from(io.MultiReader(strings.NewReader(`{"t":"`), endless(' '))).fails(1, "--memory")
	s.wordcount("-S", "64M").from(io.MultiReader(strings.NewReader(hugeWindow), endless('x'))).fails(1, `needs 20\d\d MiB.*--memory`)
	s.wantOnly("")
}

func TestKeyLimitIsASixteenthOfMemory(t *testing.T) {
	s := newSandbox(t)
	key := strings.Repeat("k", 4<<20)
	s.write("fits", "a "+key+" a")
	s.write("over", "a "+key+"k a")
	p := s.wordcount("-S", "64M", "--stats=json", "fits")
	p.prints("a\t2\n" + key + "\t1\n")
	p.peaksWithin(64 << 20)
	s.wordcount("-S", "64M", "over").fails(1, "over.*--max-length")
}

func TestMaxLengthDropsATokenLargerThanMemory(t *testing.T) {
	s := newSandbox(t)
	text := io.MultiReader(strings.NewReader("before\n"), io.LimitReader(endless(0), 100<<20), strings.NewReader(" after\n"))
	p := s.wordcount("-S", "64M", "--max-length", "100", "--stats=json").from(text)
	p.prints("after\t1\nbefore\t1\n")
	p.peaksWithin(64 << 20)
}
