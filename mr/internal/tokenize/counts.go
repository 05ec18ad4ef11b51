package tokenize

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

func (m *Mapper) parsesCounts() bool { return m.plan.config.Counts && m.batch.IsPlain() }

// parseCounts turns lines of a key, a TAB and an integer into keys tagged with
// their amounts. Empty lines add nothing.
func (m *Mapper) parseCounts(next stage) stage {
	amounts := make([]int64, chunkLen)
	return func(c chunk) error {
		if !m.parsesCounts() {
			return next(c)
		}
		c.tags = amounts
		kept := 0
		for _, s := range c.spans {
			line := spanned(c.text, s)
			if len(line) == 0 {
				continue
			}
			keyLen, amount, err := parseCount(line)
			if err != nil {
				if err = m.rejectCount(int(s.Start), err); err != nil {
					return err
				}
				continue
			}
			s.End = s.Start + uint32(keyLen)
			c.spans[kept], c.tags[kept] = s, amount
			kept++
		}
		return c.passOn(kept, next)
	}
}

var errOverflow = errors.New("overflows 64 bits")

func parseCount(line []byte) (keyLen int, amount int64, err error) {
	// Most amounts are a few digits, which are read on the way back to the TAB.
	const safeScale = 1e18
	for i, scale := len(line)-1, int64(1); i > 0 && line[i]-'0' <= 9 && scale < safeScale; i, scale = i-1, scale*10 {
		amount += int64(line[i]-'0') * scale
		if line[i-1] == '\t' {
			return i - 1, amount, nil
		}
	}
	keyLen = bytes.LastIndexByte(line, '\t')
	if keyLen < 0 {
		return 0, 0, fmt.Errorf("Input.Counts wants key<TAB>integer, and the line %s has no TAB", excerpt(line))
	}
	digits := line[keyLen+1:]
	amount, err = strconv.ParseInt(string(digits), 10, 64)
	if errors.Is(err, strconv.ErrRange) {
		return 0, 0, fmt.Errorf("the count %s %w", excerpt(digits), errOverflow)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("Input.Counts wants key<TAB>integer, and %s is no integer", excerpt(digits))
	}
	return keyLen, amount, nil
}

// rejectCount skips, or returns the error for, the line at that index of the piece.
// An overflow is never skipped: the line is sound, and the total would be wrong.
func (m *Mapper) rejectCount(at int, cause error) error {
	err := m.place(m.at+at, cause)
	switch {
	case errors.Is(cause, errOverflow):
		return err
	case m.skip(err):
		return nil
	}
	return fmt.Errorf("%w; Input.SkipBad drops such lines", err)
}
