package tokenize

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/tokens"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Fatalf("got the error %v, want one line with %q", err, part)
		}
	}
}

// longTokenOptions are the options under which a run of letters is one token.
var longTokenOptions = []tokens.Options{
	{}, {Kind: tokens.Words}, {Kind: tokens.Letters, Lower: true}, {Kind: tokens.Lines}, {Delimiters: " "},
	{Regexp: `\pL+`}, {Regexp: `\pL\pL*\pL|a`}, {Normalize: tokens.NFC}, {Normalize: tokens.NFKC}, {Column: 2}, {DocFreq: true},
	{NgramMin: 1, NgramMax: 2}, {NgramMin: 2, Record: tokens.File}, {Kind: tokens.Words, NgramMin: 2},
	{Kind: tokens.Lines, NgramMin: 2, Record: tokens.File},
}

func TestTokenPastTheKeyLimit(t *testing.T) {
	const limit = 2 * pieceLen
	for _, o := range longTokenOptions {
		for _, end := range []string{" a\n", "\r\nbb cc\n", "\u3000a bb", ""} {
			file := []byte("a bb\ncc " + strings.Repeat("я", limit) + end)
			c := configFor(o)
			c.MaxKey = limit
			for _, size := range []int{1, len(file)} {
				wantError(t, newRig(t, c).mapFile(file, size), "key limit of 32768 bytes", "Tokens.MaxLength")
			}
			c.Tokens.MaxLength = 100
			checkFile(t, c, file, 1, 1000, len(file))
		}
	}
}

func TestDroppedTokenTakesNothingWithIt(t *testing.T) {
	words, nfc := tokens.Options{Kind: tokens.Words}, tokens.Options{Normalize: tokens.NFC}
	for _, c := range []struct {
		options          tokens.Options
		head, body, tail string
		wantErr          string
	}{
		{options: words, head: "'", body: "a", tail: "'. b"},
		{options: words, body: "a.b_1,2я", tail: ".c d"},
		{options: words, body: "e\u0301", tail: ".\u0301 b"},
		{options: tokens.Options{Kind: tokens.Words, Normalize: tokens.NFC}, body: "e\u0301.", tail: "x b"},
		{options: nfc, body: "e\u0301", tail: " e\u0301"},
		{options: words, body: "a", tail: ".1", wantErr: "cannot tell"},
		{options: words, body: "a", tail: "アイ b", wantErr: "cannot tell"},
		{options: words, body: "a", tail: "." + strings.Repeat("\u0301", 500) + "1", wantErr: "cannot tell"},
		{options: words, body: " ", tail: "\u0301b", wantErr: "cannot tell"},
		{options: nfc, body: "a", tail: " \u0301b", wantErr: "cannot tell"},
		{options: nfc, head: "b \u0301", body: "a", wantErr: "cannot tell"},
		{options: tokens.Options{Normalize: tokens.NFKC}, body: "a", tail: "\ufdfa", wantErr: "cannot tell"},
		{options: tokens.Options{Kind: tokens.Letters, Normalize: tokens.NFC}, body: "a", tail: "=\u0338b", wantErr: "cannot tell"},
		{options: tokens.Options{Kind: tokens.Chars, Normalize: tokens.NFC}, head: "a", body: "\u0301", wantErr: "cannot tell"},
		{options: tokens.Options{Kind: tokens.Letters}, body: "a", tail: "\xffb c", wantErr: "invalid UTF-8"},
	} {
		config := configFor(c.options)
		config.MaxKey, config.Tokens.MaxLength = pieceLen, 100
		file := []byte("x " + c.head + strings.Repeat(c.body, 3*pieceLen/len(c.body)) + c.tail + "\n")
		sizes := []int{1, 2 * pieceLen, len(file)}
		if c.wantErr == "" {
			checkFile(t, config, file, sizes...)
			continue
		}
		for _, size := range sizes {
			wantError(t, newRig(t, config).mapFile(file, size), c.wantErr)
		}
	}
}

func TestKeyLimitIsExact(t *testing.T) {
	for _, limit := range []int{10, 3 * pieceLen} {
		for _, o := range []tokens.Options{{}, {Lower: true}, {Kind: tokens.Words}, {Kind: tokens.Lines}, {NgramMin: 2}} {
			c, key := configFor(o), strings.Repeat("x", limit)
			c.MaxKey = limit
			if o.NgramMin > 0 {
				key = "a " + key[2:]
			}
			checkFile(t, c, []byte("b\n"+key+"\r\nc"), 1, 2*limit)
			for _, size := range []int{1, 2 * limit} {
				wantError(t, newRig(t, c).mapFile([]byte("b\n"+key+"x\r\nc"), size), `"file": byte `, "key limit")
			}
		}
	}
}

func TestLongGapIsNoWord(t *testing.T) {
	c := configFor(tokens.Options{Kind: tokens.Words, NgramMin: 2})
	c.MaxKey = 100
	checkFile(t, c, []byte("a"+strings.Repeat(" ", 3*pieceLen)+"b c"), 1, 4*pieceLen)
}

func TestErrorsNameThePlace(t *testing.T) {
	c := configFor(tokens.Options{Lower: true})
	for _, size := range []int{1, 100} {
		wantError(t, newRig(t, c).mapFile([]byte("fine\nCaf\xe9 x\n"), size),
			`"file": byte 8: invalid UTF-8 (0xe9)`, "Input.Encoding", "Input.SkipBad")
	}
	c.MaxKey = 100
	wantError(t, newRig(t, c).mapFile([]byte(strings.Repeat("\xe9", 3*pieceLen)), 1), "invalid UTF-8", "Input.Encoding")
	c.HasFields = true
	wantError(t, newRig(t, c).mappers[0].Map(context.Background(), fieldBatch("a", "b", "c\n\xff")), `"file": record at 200: invalid UTF-8`)
}

func TestCutFindsEverySpace(t *testing.T) {
	for _, o := range []tokens.Options{{}, {Kind: tokens.Words}, {Kind: tokens.Letters}, {Normalize: tokens.NFKC}, {NgramMin: 3}} {
		plan := newRig(t, configFor(o)).plan
		for _, space := range "\u0085\u00a0\u1680\u2000\u2028\u205f\u3000" {
			text := []byte("яя" + string(space) + "яя")
			if n := plan.Cut(text[1 : len(text)-1]); 1+n != len(text)-len("яя") {
				t.Errorf("%q: %q is cut at %d", o.Settings(), text, 1+n)
			}
		}
	}
}

func TestOnlyWholeRecordsAreHeld(t *testing.T) {
	for _, c := range []struct {
		config                Config
		held, carries, byFile bool
	}{
		{config: Config{}},
		{config: Config{SkipBad: true}},
		{config: Config{Tokens: tokens.Options{NgramMin: 3}}, carries: true},
		{config: Config{Tokens: tokens.Options{Record: tokens.File, DocFreq: true}}, byFile: true},
		{config: Config{Tokens: tokens.Options{NgramMin: 3, DocFreq: true}}},
		{config: Config{Tokens: tokens.Options{DocFreq: true}, SkipBad: true}, held: true},
		{config: Config{Tokens: tokens.Options{Lower: true}, SkipBad: true}, held: true},
		{config: Config{WholeLines: true}, held: true},
	} {
		r := newRig(t, c.config)
		if got := r.split; (got.MaxUncut == 0) != c.held || got.Carries != c.carries || got.WholeFiles != c.byFile {
			t.Errorf("%+v gives %+v", c, got)
		}
		if (r.plan.Cut([]byte("a b c")) == 0) != c.held {
			t.Errorf("%+v: wrong about cutting inside a line", c)
		}
	}
}

func manyKeys(n int) []byte {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, "key%d ", i)
	}
	return text
}

func TestLargeRecordsUnderDocFreq(t *testing.T) {
	keys := string(manyKeys(3*usualSlots)) + strings.Repeat("x", 2*keyBlockLen) + " after_the_long_key "
	for _, record := range []tokens.Record{tokens.Line, tokens.File} {
		c := configFor(tokens.Options{DocFreq: true, Record: record})
		checkFile(t, c, []byte(keys+keys+"\nkey1 key1\n"+keys), 10_000, 1<<20)

		err := newRigWithin(t, c, 1<<20).mapFile(manyKeys(100_000), 10_000)
		wantError(t, err, `"file": byte `, "Tokens.DocFreq", "raise Job.Memory")
	}
}

func TestCarryIsChargedForLongTokens(t *testing.T) {
	text := []byte(strings.Repeat("x", 1<<20) + " ")
	_, err := newRigWithin(t, configFor(tokens.Options{NgramMin: 2}), 1<<20).plan.Carry(nil, text)
	if _, ok := errors.AsType[*memory.TooLargeError](err); !ok {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestMapStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if err := newRig(t, Config{}).mappers[0].Map(ctx, &record.Batch{Text: []byte("a")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type discard struct{}

func (discard) Count([]byte, []kernel.Span) error        { return nil }
func (discard) Add([]byte, []kernel.Span, []int64) error { return nil }

// allocatedBy returns the bytes that work allocates. Now and then the runtime adds
// some of its own, so a figure above the limit is measured again.
func allocatedBy(work func(), limit int64) (n int64) {
	for range 8 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		if n = int64(after.TotalAlloc - before.TotalAlloc); n <= limit {
			break
		}
	}
	return n
}

func TestEnormousLineStaysWithinFootprint(t *testing.T) {
	b := &record.Batch{Text: []byte(strings.Repeat("Some 词频，words, Мир’s cafe\u0301 ΟΔΟΣ ", 1<<15))}
	for _, o := range []tokens.Options{
		{}, {Kind: tokens.Letters}, {Kind: tokens.Chars}, {Kind: tokens.Words}, {Lower: true}, {Column: 2}, {Normalize: tokens.NFC},
		{NgramMin: 1, NgramMax: 5}, {DocFreq: true}, {Regexp: `\w+`}, {Stopwords: []string{"a"}, MinLength: 2},
		{Kind: tokens.O200K}, {Dictionary: testDictionary("")}, {Columns: []int{1, 3}, Delimiters: ","},
		{NgramMin: 2, Phrases: true, Markers: true}, {Regexp: `M(\w+)|e `},
		{Kind: tokens.Words, Lower: true, Normalize: tokens.NFC, NgramMin: 3, DocFreq: true, Stopwords: []string{"a"}, MinLength: 1},
	} {
		r := newRig(t, configFor(o))
		var m *Mapper
		mapBatch := func() {
			if err := m.Map(context.Background(), b); err != nil {
				t.Fatal(err)
			}
		}
		// A budget this small refuses any charge.
		account := memory.NewBudget(1, 1).NewAccount(context.Background())
		m = r.plan.NewMapper(discard{}, account)
		mapBatch() // fills the plan's tables
		if got := allocatedBy(func() { m = r.plan.NewMapper(discard{}, account); mapBatch() }, r.plan.Footprint()); got > r.plan.Footprint() {
			t.Errorf("%q: allocated %d bytes, with a footprint of %d", o.Settings(), got, r.plan.Footprint())
		}
		if n := allocatedBy(mapBatch, 0); n > 0 {
			t.Errorf("%q: allocated %d bytes in a later batch", o.Settings(), n)
		}
	}
}
