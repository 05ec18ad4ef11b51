package rows

import (
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

const quotedInCSV = "\",\r\n"

// startsFormula reports whether a spreadsheet may evaluate a cell that starts with c.
func startsFormula(c byte) bool {
	const below64 uint64 = 1<<'=' | 1<<'+' | 1<<'-' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	return below64>>c&1 != 0 || c == '@'
}

// needsApostrophe reports whether key starts a formula after any apostrophes of its own.
// Adding one to those too lets a reader tell the key '=x from the key =x.
func needsApostrophe(key []byte) bool {
	for _, c := range key {
		if c != '\'' {
			return startsFormula(c)
		}
	}
	return false
}

// CSV writes comma-separated values. One goroutine may use it.
type CSV struct {
	block  *Block
	quoted marks // the bytes that make a key need quotes
}

// NewCSV returns a writer of comma-separated values.
func NewCSV() *CSV { return &CSV{newBlock(`"`), marks{set: kernel.NewByteSet(quotedInCSV)}} }

// Append appends key,count for each pair, quoted as RFC 4180 says. A key that would start a
// formula gets a leading apostrophe. The empty key is quoted, to tell it from a missing value.
func (c *CSV) Append(dst []byte, pairs []spill.Pair) (_ []byte, valid bool) {
	const overhead = len(`"'",`+"\n") + maxDigits
	b := c.block
	valid = true
	for len(pairs) > 0 {
		loaded := b.load(pairs)
		pairs = pairs[len(loaded):]
		c.quoted.find(b.text)
		dst = c.appendLoaded(reserve(dst, len(b.text)+b.escapes.count()+len(loaded)*overhead), len(dst), loaded)
		valid = valid && b.valid
	}
	return dst, valid
}

func (c *CSV) appendLoaded(out []byte, at int, pairs []spill.Pair) []byte {
	b := c.block
	from, quote := 0, b.escapes.next(0)
	for i := range pairs {
		end := from + len(pairs[i].Key)
		// Whether a key is quoted is hard to predict, so a quote is always written and sometimes kept.
		quoted := oneIf(c.quoted.within(from, end)) | oneIf(from == end)
		out[at] = '"'
		at += quoted
		if needsApostrophe(b.text[from:end]) {
			out[at] = '\''
			at++
		}
		// A quote ends one piece and starts the next, so it comes twice.
		for ; quote < end; from, quote = quote, b.escapes.next(quote+1) {
			at = putKey(out, at, b.text[from:quote+1])
		}
		at = putKey(out, at, b.text[from:end])
		from = end + 1
		out[at] = '"'
		at += quoted

		out[at] = ','
		at = putCount(out, at+1, pairs[i].Value)
		out[at] = '\n'
		at++
	}
	return out[:at]
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
