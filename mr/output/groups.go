package output

import (
	"bytes"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/output/internal/rows"
)

// groupLines writes grouped pairs a run at a time, so that each group is spelled once. One goroutine may use it.
type groupLines struct {
	style
	fast, slow lines

	keys          []mr.Pair // of a run, without their group
	spelled, text []byte
}

func newGroupLines(s style, fast, slow lines) lines {
	// Spare capacity lets package rows copy a group with wide moves.
	return (&groupLines{style: s, fast: fast, slow: slow, spelled: make([]byte, 0, 256)}).append
}

func (g *groupLines) append(dst []byte, pairs []mr.Pair) (_ []byte, valid bool) {
	valid = true
	for len(pairs) > 0 {
		prefix := pairs[0].Key[:record.GroupLen(pairs[0].Key)]
		keys := g.keys[:0]
		for _, p := range pairs {
			if !bytes.HasPrefix(p.Key, prefix) {
				break
			}
			keys = append(keys, mr.Pair{Key: p.Key[len(prefix):], Value: p.Value})
		}
		g.keys = keys
		var validRun bool
		dst, validRun = g.appendRun(dst, pairs[:len(keys)])
		pairs, valid = pairs[len(keys):], valid && validRun
	}
	return dst, valid
}

func (g *groupLines) appendRun(dst []byte, run []mr.Pair) (_ []byte, valid bool) {
	group, _ := mr.SplitKey(run[0].Key)
	g.spelled, _ = g.appendGroup(g.spelled[:0], group, nil) // only a flush can fail
	if g.plain() && g.format != Uniq {
		out, valid := rows.Delimited(dst, g.spelled, g.keys, g.separator())
		if !oneLineEach(out[len(dst):], run) {
			return g.slow(out[:len(dst)], run)
		}
		return out, valid
	}

	// The other formats write lines without the group, which is put into them afterwards.
	if g.text, valid = g.fast(g.text[:0], g.keys); !oneLineEach(g.text, run) {
		return g.slow(dst, run)
	}
	for line := range bytes.Lines(g.text) {
		at := 0
		switch g.format {
		case Uniq:
			at = uniqWidth + bytes.IndexByte(line[uniqWidth:], ' ') + 1
		case JSONL:
			at = len("{")
		default:
		}
		dst = append(append(append(dst, line[:at]...), g.spelled...), line[at:]...)
	}
	return dst, valid && utf8.Valid(group)
}
