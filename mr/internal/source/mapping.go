package source

import (
	"slices"
	"sync"

	"example.com/wordcount/mr/internal/memory"
)

// A Mapping is a mapped file whose pages are resident only while a split uses them.
type Mapping struct {
	file *File
	data []byte

	mu    sync.Mutex
	inUse [][2]int64
}

// Map maps an open regular file, or returns nil if it cannot. Reading it gives the same bytes.
func (f *File) Map() *Mapping {
	data, err := memory.Map(f.Handle, f.Stamp.Size)
	if err != nil {
		return nil
	}
	adviseMapped(data)
	return &Mapping{file: f, data: data}
}

// Peek returns a few bytes, whose pages the split that they belong to gives back.
func (m *Mapping) Peek(from, to int64) []byte { return m.data[from:to:to] }

// Use returns the bytes of a split, which must be given to Drop.
func (m *Mapping) Use(from, to int64) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inUse = append(m.inUse, [2]int64{from, to})
	return m.data[from:to:to]
}

// Drop gives back the pages of a split. Touching a page also maps its neighbours,
// up to a huge page, even those that another split has dropped. So it drops whole
// huge pages, and leaves one that is shared to the last split that uses it.
func (m *Mapping) Drop(from, to int64) {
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

// Close ends the mapping. A file that has lost only the end of a page gives
// zeros instead of a fault, so its size is checked too.
func (m *Mapping) Close() error {
	err := memory.Unmap(m.data)
	if m.Shrank() {
		return ErrShrank
	}
	return err
}

// Shrank reports whether the file is now shorter than the mapping.
func (m *Mapping) Shrank() bool {
	info, err := m.file.Handle.Stat()
	return err == nil && info.Size() < int64(len(m.data))
}
