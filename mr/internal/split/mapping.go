package split

import (
	"os"
	"slices"
	"sync"

	"example.com/wordcount/mr/internal/memory"
)

// largeFile is the size from which a file is worth mapping, and advice about.
const largeFile = 8 << 20

// An extent is a batch of a span whose bytes are not there yet.
type extent struct {
	span     *span
	from, to int64
}

// reserve returns the place of the bytes, and pays for it if it is oversize.
func (e extent) reserve(w *Worker) (text []byte, err error) {
	size, m := e.to-e.from, e.span.file.mapping
	if m == nil {
		text, err = w.buffer.room(int(size))
	} else if size > e.span.split+maxWindow {
		err = w.buffer.charge(size)
	}
	if err != nil {
		return nil, located(e.span.name, e.from, err)
	}
	if m != nil {
		text = m.use(e.from, e.to)
	}
	return text, nil
}

// fetch fills the worker's batch.
func (e extent) fetch(w *Worker) error {
	s, r := e.span, w.reader
	if s.file.mapping != nil {
		return nil // faults map many pages each, and measure faster than populating
	}
	err := s.read(w.batch.Text, e.from)
	if err == nil || r.book != nil && r.config.Options.SkipBad {
		return err // later batches may be out, and a mark cannot name a hole
	}
	w.batch.Text = nil
	if s.lost.Swap(true) && r.config.Options.SkipBad {
		return nil
	}
	return r.tolerate(err)
}

func (e extent) drop() {
	if m := e.span.file.mapping; m != nil {
		m.drop(e.from, e.to)
	}
}

// A mapping is a mapped file whose pages are resident only while a batch uses them.
type mapping struct {
	data []byte

	mu    sync.Mutex
	inUse [][2]int64
}

// newMapping returns nil if the file cannot be mapped.
func newMapping(f *os.File, size int64) *mapping {
	data, err := memory.Map(f, size)
	if err != nil {
		return nil
	}
	adviseMapped(data)
	return &mapping{data: data}
}

func (m *mapping) use(from, to int64) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inUse = append(m.inUse, [2]int64{from, to})
	return m.data[from:to:to]
}

// drop gives back the pages of a batch. Touching a page also maps its neighbours,
// up to a huge page, even those that another batch has dropped. So it drops whole
// huge pages, and leaves one that is shared to the last batch that uses it.
func (m *mapping) drop(from, to int64) {
	lo, hi := from/memory.HugePage, (to+memory.HugePage-1)/memory.HugePage
	m.mu.Lock()
	m.inUse = slices.DeleteFunc(m.inUse, func(r [2]int64) bool { return r == [2]int64{from, to} })
	for _, r := range m.inUse {
		if r[1] <= from && r[1] > lo*memory.HugePage {
			lo++
		}
		if r[0] >= to && r[0] < hi*memory.HugePage {
			hi--
		}
	}
	m.mu.Unlock()
	if lo < hi {
		memory.Drop(m.data[lo*memory.HugePage : min(hi*memory.HugePage, int64(len(m.data)))])
	}
}

// close ends the mapping. A file that has lost only the end of a page gives
// zeros instead of a fault, so its size is checked too.
func (m *mapping) close(f *os.File) error {
	err := memory.Unmap(m.data)
	if m.shrank(f) {
		return errShrank
	}
	return err
}

func (m *mapping) shrank(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Size() < int64(len(m.data))
}
