package json

import (
	"errors"
	"math/bits"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
)

// longRecord is how far a record runs before the framer checks its syntax. A
// missing quote or bracket would otherwise make one record of all that follows.
const longRecord = 1 << 20

// A framer cuts JSON that is not in lines. It cuts after each record, and after
// the bracket that closes an array of records.
type framer struct {
	kernel  kernel.Kernel
	fields  *fieldTree
	inArray bool // the last cut came after an element
}

func (f *framer) Frame(data []byte, _ int64, atEOF bool) (n int, parse format.Parser, err error) {
	startsInArray := f.inArray
	parse = func(out *format.Builder, frame []byte, offset int64) error {
		return newParser(f.kernel, f.fields, frame).parseFrame(out, offset, startsInArray)
	}
	findCuts(f.kernel, data, f.inArray, func(cut int, inArray bool) bool {
		if err = f.checkLong(data[n:cut]); err == nil {
			n, f.inArray = cut, inArray
		}
		return err == nil
	})
	// White space is taken too, so that the end of a file is still a cut when the file has grown.
	if n = skipBlank(data, n); err == nil {
		err = f.checkLong(data[n:])
	}
	if err == nil && atEOF && (n < len(data) || f.inArray) {
		if err = f.check(data[n:], true); err == nil {
			n = len(data)
		}
	}
	return n, parse, err
}

// checkLong checks the start of what lies between two cuts, if it is long.
func (f *framer) checkLong(text []byte) error {
	if len(text) >= longRecord {
		if text = text[skipBlank(text, 0):]; len(text) >= longRecord {
			return f.check(text[:longRecord], false)
		}
	}
	return nil
}

// check returns the first fault of syntax in text, which starts at the last cut.
func (f *framer) check(text []byte, atEOF bool) error {
	p := newParser(f.kernel, nil, text)
	p.spansLines = true
	at, inArray := p.nextRecord(0, f.inArray)
	for at != failed && at < len(text) {
		if at = p.value(at, 0); at != failed {
			at, inArray = p.nextRecord(at, inArray)
		}
	}
	switch {
	case at == failed && (atEOF || !p.ranOut()):
		return p.syntaxError(0)
	case atEOF && inArray:
		return errors.New(`the JSON array is cut short: it has no closing "]"`)
	}
	return nil
}

// nextRecord skips what comes between a record, or the start of a frame, and the next record.
func (p *parser) nextRecord(at int, inArray bool) (start int, stillInArray bool) {
	for {
		switch at = skipBlank(p.src, at); {
		case at == len(p.src), !inArray && p.src[at] != '[':
			return at, inArray
		case !inArray:
			if at = skipBlank(p.src, at+1); p.peek(at) != ']' {
				return at, true
			}
		case p.src[at] == ',':
			return skipBlank(p.src, at+1), true
		case p.src[at] != ']':
			return p.fail(at, `"," or "]"`), true
		}
		at, inArray = at+1, false
	}
}

// parseFrame adds the records between two cuts. After a fault of syntax it goes on from the next cut.
func (p *parser) parseFrame(out *format.Builder, offset int64, inArray bool) (err error) {
	p.out, p.spansLines = out, true
	for at := 0; err == nil; {
		var start int
		if start, inArray = p.nextRecord(at, inArray); start == len(p.src) {
			break
		}
		if start == failed {
			start = p.faultAt
			at, err = failed, out.Bad(offset+int64(start), p.syntaxError(start))
		} else {
			at, err = p.record(start, offset)
		}
		if at == failed {
			at = len(p.src)
			findCuts(p.kernel, p.src[start:], inArray, func(cut int, stillInArray bool) bool {
				at, inArray = start+cut, stillInArray
				return false
			})
		}
	}
	return err
}

var (
	quoteSet     = kernel.NewByteSet(`"`)
	backslashSet = kernel.NewByteSet(`\`)
	bracketSet   = kernel.NewByteSet("{}[]")
)

// findCuts calls yield with each cut in text, which starts between records, until it returns false.
func findCuts(k kernel.Kernel, text []byte, inArray bool, yield func(cut int, inArray bool) bool) {
	const blocks = 64
	var quotes, backslashes, brackets [blocks]uint64
	var escaped, inString uint64
	depth := 0
	for from := 0; from < len(text); from += 64 * blocks {
		window := text[from:min(from+64*blocks, len(text))]
		k.Classify(quotes[:], window, quoteSet)
		k.Classify(backslashes[:], window, backslashSet)
		k.Classify(brackets[:], window, bracketSet)
		for i := range (len(window) + 63) / 64 {
			var escapes uint64
			escapes, escaped = escapedBytes(backslashes[i], escaped)
			inString = format.InsideQuotes(quotes[i]&^escapes, inString)
			for mask := brackets[i] &^ inString; mask != 0; mask &= mask - 1 {
				at := from + 64*i + bits.TrailingZeros64(mask)
				switch b := text[at]; {
				case b == '[' && depth == 0 && !inArray:
					inArray = true
				case b == '[' || b == '{':
					depth++
				case depth > 1:
					depth--
				default:
					inArray, depth = inArray && (depth == 1 || b != ']'), 0
					if !yield(at+1, inArray) {
						return
					}
				}
			}
		}
	}
}

// escapedBytes marks, among 64 bytes, those after an odd run of backslashes. first
// is 1 if the first byte is escaped, and next says the same of the following 64.
func escapedBytes(backslashes, first uint64) (escaped, next uint64) {
	const even = 0x5555555555555555
	backslashes &^= first
	starts := backslashes &^ (backslashes << 1)
	// Adding its first bit to a run carries into the byte after it. The run is odd
	// if that byte and the first differ in parity.
	afterEven := backslashes + starts&even
	afterOdd, next := bits.Add64(backslashes, starts&^even, 0)
	return (afterEven&^even|afterOdd&even)&^backslashes | first, next
}
