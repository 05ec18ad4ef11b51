package tokenize

import (
	"bytes"
	"hash/maphash"
	"unicode/utf8"

	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"example.com/wordcount/mr/internal/fold"
	"example.com/wordcount/mr/internal/record"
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
	name  tokens.Form
	form  norm.Form // under fold, what follows the mapping of each character
	flags *runeTable
}

func newNormalForm(name tokens.Form) *normalForm {
	form := norm.NFC
	if name == tokens.NFKC {
		form = norm.NFKC
	}
	startsSegment := func(text string) bool {
		return text != "" && form.PropertiesString(text).BoundaryBefore() && form.FirstBoundaryInString(text) == 0
	}
	return &normalForm{name: name, form: form, flags: &runeTable{substitute: func(r rune) uint32 {
		switch normal := name.Apply(string(r)); {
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
	return cutter{spansLines: normal.spansLines, looksAhead: true, uncut: normal.uncut, within: func(before, after rune) bool {
		switch flags := f.flags.lookup(after); {
		case byte(flags) == flagged:
			return false
		case flags != repeated(unflagged):
			after, _ = utf8.DecodeRuneInString(f.name.Apply(string(after)))
		}
		if f.flags.lookup(before) != repeated(unflagged) {
			var size int
			if before, size = utf8.DecodeLastRuneInString(f.name.Apply(string(before))); size == 0 {
				return false // it vanishes, and what is before it decides
			}
		}
		return normal.within(before, after)
	}}
}

type normalizer struct {
	*normalForm
	// keepsLines says that lines are tokens, so that one that becomes empty must stay.
	keepsLines bool
	mapped     *buffer // under fold
	patcher    patcher
	masks      [pieceLen / maskLen]uint64
	marked     [pieceLen]byte
	out        *buffer
	seed       maphash.Seed
	memos      [4096]memo
}

// A memo holds a short segment, and then its normal form.
type memo struct {
	split, end uint8
	text       [22]byte
}

func newNormalizer(m *Mapper) *normalizer {
	f := m.plan.form
	n := &normalizer{
		normalForm: f, keepsLines: m.plan.config.Tokens.Kind == tokens.Lines,
		patcher: patcher{kernel: m.plan.config.Kernel, table: f.flags},
		out:     m.newBuffer("the normal form of a long token or line"),
		seed:    maphash.MakeSeed(),
	}
	if f.name == tokens.Fold {
		n.mapped = m.newBuffer("the folded form of a long token or line")
	}
	return n
}

// apply returns the normal form of piece, which is piece itself if that is
// plainly normal. It is valid until the next call.
func (n *normalizer) apply(piece []byte) ([]byte, error) {
	n.out.bytes = n.out.bytes[:0]
	normal, err := n.applyBeyondASCII(piece)
	if n.mapped == nil || err != nil {
		return normal, err
	}
	n.mapped.bytes = n.mapped.bytes[:0]
	if err := n.mapped.reserve(len(normal) + 1); err != nil {
		return nil, err
	}
	folded := n.mapped.bytes[:len(normal)]
	n.patcher.kernel.LowerASCII(folded, normal)
	if n.keepsLines && !record.EndsLine(piece) && (len(folded) == 0 || record.EndsLine(folded)) {
		folded = append(folded, '\n')
	}
	return folded, nil
}

func (n *normalizer) applyBeyondASCII(piece []byte) ([]byte, error) {
	if len(piece) > pieceLen {
		if n.mapped == nil && n.form.QuickSpan(piece) == len(piece) {
			return piece, nil
		}
		err := n.transform(piece)
		return n.out.bytes, err
	}
	if isASCII(n.patcher.kernel, &n.masks, piece) {
		return piece, nil
	}
	flags := n.marked[:len(piece)]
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

// foldRunes returns text with each character mapped as fold maps it.
func (n *normalizer) foldRunes(text []byte) ([]byte, error) {
	n.mapped.bytes = n.mapped.bytes[:0]
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		mapped := text[:size]
		switch text = text[size:]; {
		case r == '\r' && n.keepsLines && len(text) > 0 && text[0] != '\n':
			mapped = []byte{'\n'} // what vanishes must not bring it next to an LF
		case n.flags.lookup(r) != repeated(unflagged):
			mapped = []byte(fold.Rune(r))
		}
		if err := n.mapped.append(mapped); err != nil {
			return nil, err
		}
	}
	return n.mapped.bytes, nil
}

func (n *normalizer) transform(text []byte) (err error) {
	if n.mapped != nil {
		if text, err = n.foldRunes(text); err != nil {
			return err
		}
	}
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
