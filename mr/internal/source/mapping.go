package source

import "example.com/wordcount/mr/internal/memory"

// A Mapping is a mapped file of which little more is resident than the splits in use.
type Mapping struct {
	file     *File
	data     []byte
	resident residency
}

// Map maps an open regular file, or returns nil if it cannot. Reading it gives the same bytes,
// and is faster if they have yet to come from the disk.
func (f *File) Map() *Mapping {
	if isCold(f.Handle, f.Stamp.Size) {
		return nil
	}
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
	m.resident.use(from, to)
	return m.data[from:to:to]
}

// Drop gives back the pages of a split, now or with those of later ones.
func (m *Mapping) Drop(from, to int64) {
	m.resident.release(from, to, func(from, to int64) { memory.Drop(m.data[from:min(to, int64(len(m.data)))]) })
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
