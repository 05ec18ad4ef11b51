package hadoop

// The result is read once, in key order, whatever the number of reducers. Each encoder groups
// its batch by part and formats the groups. The writer gathers these in one buffer for each part,
// and opens a part's file only to append a full buffer, so one descriptor serves them all.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/output/internal/disk"
	"example.com/wordcount/mr/output/internal/fault"
	"example.com/wordcount/mr/output/internal/frame"
	"example.com/wordcount/mr/output/internal/rows"
	"example.com/wordcount/spill/group"
)

const (
	maxPartBuffer = 256 << 10
	maxBuffers    = 256 << 20
	groupedBatch  = 1024 // bounds an encoder's scratch
)

func (j *Job) writeParts(ctx context.Context, result *mr.Result) (output.Written, error) {
	files := newPartFiles(filepath.Join(j.out, j.basename), j.reducers, min(result.Spare()/2, maxBuffers))
	var invalid atomic.Bool
	err := result.Encode(ctx, mr.Query{}, func() mr.Encoder {
		g := grouper{reducers: uint32(j.reducers)}
		return func(dst []byte, pairs []mr.Pair) ([]byte, error) {
			for batch := range slices.Chunk(pairs, groupedBatch) {
				g.each(batch, func(part uint32, group []mr.Pair) {
					framed, start := frame.Begin(dst, part)
					framed, valid := rows.Delimited(framed, nil, group, j.separator)
					if dst = frame.End(framed, start); !valid {
						invalid.Store(true)
					}
				})
			}
			return dst, nil
		}
	}, func(data []byte) error { return frame.Each(data, files.add) })
	if err == nil {
		err = files.finish(ctx)
	}
	return output.Written{InvalidUTF8: invalid.Load()}, err
}

// partOf is Hadoop's HashPartitioner over Text.hashCode, whose bytes are signed.
func partOf(key []byte, reducers uint32) uint32 {
	h := int32(1)
	for ; len(key) >= 4; key = key[4:] { // four steps at once, to shorten the chain of multiplications
		h = 31*31*31*31*h + 31*31*31*int32(int8(key[0])) + 31*31*int32(int8(key[1])) + 31*int32(int8(key[2])) + int32(int8(key[3]))
	}
	for _, b := range key {
		h = 31*h + int32(int8(b))
	}
	return uint32(h&0x7fffffff) % reducers
}

// A grouper sorts pairs by part, keeping their order within each.
type grouper struct {
	reducers     uint32
	order, spare []placed
	group        []mr.Pair
}

type placed struct{ part, index uint32 }

func (g *grouper) each(pairs []mr.Pair, visit func(part uint32, group []mr.Pair)) {
	if g.reducers == 1 {
		visit(0, pairs)
		return
	}
	g.order = g.order[:0]
	for i := range pairs {
		g.order = append(g.order, placed{partOf(pairs[i].Key, g.reducers), uint32(i)})
	}
	for shift := 0; (g.reducers-1)>>shift > 0; shift += 8 {
		g.sortByDigit(shift)
	}
	for i, p := range g.order {
		g.group = append(g.group, pairs[p.index])
		if i+1 == len(g.order) || g.order[i+1].part != p.part {
			visit(p.part, g.group)
			g.group = g.group[:0]
		}
	}
}

// sortByDigit is one stable pass of a radix sort.
func (g *grouper) sortByDigit(shift int) {
	var next [256]int
	for _, p := range g.order {
		next[byte(p.part>>shift)]++
	}
	start := 0
	for digit, n := range next {
		next[digit], start = start, start+n
	}
	g.spare = slices.Grow(g.spare[:0], len(g.order))[:len(g.order)]
	for _, p := range g.order {
		digit := byte(p.part >> shift)
		g.spare[next[digit]] = p
		next[digit]++
	}
	g.order, g.spare = g.spare, g.order
}

type partFiles struct {
	prefix  string
	size    int // of each buffer
	buffers [][]byte
	written []int64
}

func newPartFiles(prefix string, reducers int, memory int64) *partFiles {
	return &partFiles{prefix, int(min(memory/int64(reducers), maxPartBuffer)), make([][]byte, reducers), make([]int64, reducers)}
}

func (f *partFiles) add(part uint32, lines []byte) error {
	buf := f.buffers[part]
	if len(buf)+len(lines) > f.size {
		if err := f.write(int(part), buf); err != nil {
			return err
		}
		buf = buf[:0]
		if len(lines) > f.size {
			f.buffers[part] = buf
			return f.write(int(part), lines)
		}
	}
	if buf == nil {
		buf = make([]byte, 0, f.size)
	}
	f.buffers[part] = append(buf, lines...)
	return nil
}

// finish writes what is buffered, and so makes the files of empty parts too. It then syncs
// the parts, a few at once so that the file system can commit them together.
func (f *partFiles) finish(ctx context.Context) error {
	const syncsAtOnce = 8
	for part, buf := range f.buffers {
		if err := cmp.Or(context.Cause(ctx), f.write(part, buf)); err != nil {
			return err
		}
	}
	g, ctx := group.New(ctx)
	for first := range syncsAtOnce {
		g.Go(func() (err error) {
			for part := first; part < len(f.buffers) && err == nil; part += syncsAtOnce {
				err = cmp.Or(context.Cause(ctx), appendFile(f.path(part), nil, disk.Sync))
			}
			return err
		})
	}
	return g.Wait()
}

func (f *partFiles) path(part int) string { return fmt.Sprintf("%s-r-%05d", f.prefix, part) }

func (f *partFiles) write(part int, data []byte) error {
	return appendFile(f.path(part), data, func(file *os.File) error {
		before := f.written[part]
		if f.written[part] += int64(len(data)); f.written[part]/disk.WritebackStep > before/disk.WritebackStep {
			disk.StartWriteback(file, f.written[part]/disk.WritebackStep*disk.WritebackStep)
		}
		return nil
	})
}

// appendFile calls then before it closes the file.
func appendFile(path string, data []byte, then func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = file.Write(data)
		err = cmp.Or(err, then(file), file.Close())
	}
	return fault.At(path, "write", err)
}
