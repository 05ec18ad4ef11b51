package tokenize

import (
	"bytes"
	"hash/maphash"
	"unicode/utf8"

	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/tokens"
)

// Text is normalized a segment at a time: a character that nothing before it can
// combine with, and the marks and jamo after it. Nearly every segment is one
// character that is normal as it stands. Substitutes flag the others, and only
// those go to the library, whose answers are remembered because it allocates
// for each.

// A normalForm is a Unicode normal form and its substitutes. The first byte of one
// is flagged if the character continues a segment, and the rest if it does that
// or is not normal.
type normalForm struct {
	form  norm.Form
	flags *runeTable
}

func newNormalForm(name tokens.Form) *normalForm {
	form := norm.NFC
	if name == tokens.NFKC {
		form = norm.NFKC
	}
	startsSegment := func(text string) bool {
		return form.PropertiesString(text).BoundaryBefore() && form.FirstBoundaryInString(text) == 0
	}
	return &normalForm{form: form, flags: &runeTable{substitute: func(r rune) uint32 {
		switch normal := form.String(string(r)); {
		case !startsSegment(string(r)) || !startsSegment(normal):
			return repeated(flagged)
		case normal != string(r):
			return repeated(flagged)<<8 | unflagged
		}
		return repeated(unflagged)
	}}}
}

// before returns the cutter for text that is yet to be normalized, given the one
// for normal text.
func (f *normalForm) before(normal cutter) cutter {
	if normal.within == nil {
		return normal
	}
	return cutter{looksAhead: true, uncut: normal.uncut, within: func(before, after rune) bool {
		switch flags := f.flags.lookup(after); {
		case byte(flags) == flagged:
			return false
		case flags != repeated(unflagged):
			after, _ = utf8.DecodeRuneInString(f.form.String(string(after)))
		}
		if f.flags.lookup(before) != repeated(unflagged) {
			before, _ = utf8.DecodeLastRuneInString(f.form.String(string(before)))
		}
		return normal.within(before, after)
	}}
}

type normalizer struct {
	form    norm.Form
	patcher patcher
	masks   [pieceLen / maskLen]uint64
	flags   [pieceLen]byte
	out     *buffer
	seed    maphash.Seed
	memos   [4096]memo
}

// A memo holds a short segment, and then its normal form.
type memo struct {
	split, end uint8
	text       [22]byte
}

func newNormalizer(m *Mapper) *normalizer {
	f := m.plan.form
	return &normalizer{
		form:    f.form,
		patcher: patcher{kernel: m.plan.config.Kernel, table: f.flags},
		out:     m.newBuffer("the normal form of a long token or line"),
		seed:    maphash.MakeSeed(),
	}
}

// apply returns the normal form of piece, which is piece itself if that is
// plainly normal. It is valid until the next call.
func (n *normalizer) apply(piece []byte) ([]byte, error) {
	n.out.bytes = n.out.bytes[:0]
	if len(piece) > pieceLen {
		if n.form.QuickSpan(piece) == len(piece) {
			return piece, nil
		}
		err := n.transform(piece)
		return n.out.bytes, err
	}
	if isASCII(n.patcher.kernel, &n.masks, piece) {
		return piece, nil
	}
	flags := n.flags[:len(piece)]
	clear(flags)
	n.patcher.patch(flags, piece)
	done := 0
	for {
		skip := bytes.IndexByte(flags[done:], flagged)
		if skip < 0 {
			break
		}
		// The segment starts with the character that holds the last byte without a flag.
		from, to := max(done+skip-1, 0), done+skip
		for !utf8.RuneStart(piece[from]) {
			from--
		}
		for to < len(flags) && flags[to] == flagged {
			to++
		}
		if err := n.out.append(piece[done:from]); err != nil {
			return nil, err
		}
		if err := n.appendSegment(piece[from:to]); err != nil {
			return nil, err
		}
		done = to
	}
	if done == 0 {
		return piece, nil
	}
	err := n.out.append(piece[done:])
	return n.out.bytes, err
}

func (n *normalizer) appendSegment(segment []byte) error {
	m := &n.memos[maphash.Bytes(n.seed, segment)%uint64(len(n.memos))]
	if bytes.Equal(m.text[:m.split], segment) {
		return n.out.append(m.text[m.split:m.end])
	}
	start := len(n.out.bytes)
	if err := n.transform(segment); err != nil {
		return err
	}
	if normal := n.out.bytes[start:]; len(segment)+len(normal) <= len(m.text) {
		m.split = uint8(copy(m.text[:], segment))
		m.end = m.split + uint8(copy(m.text[m.split:], normal))
	}
	return nil
}

func (n *normalizer) transform(text []byte) error {
	for {
		if err := n.out.reserve(len(text) + norm.MaxTransformChunkSize); err != nil {
			return err
		}
		out := n.out.bytes
		written, read, err := n.form.Transform(out[len(out):cap(out)], text, true)
		n.out.bytes, text = out[:len(out)+written], text[read:]
		if err != transform.ErrShortDst {
			return err
		}
	}
}
