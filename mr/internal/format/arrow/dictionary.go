package arrow

import (
	"encoding/binary"
	"errors"
	"math"
	"sync"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/internal/format/table"
	"example.com/wordcount/mr/internal/memory"
)

// entries is a column of a dictionary, as text. A delta only appends to it, so a
// copy stays valid for the batches that came before.
type entries struct {
	// Entry i is text[ends[i-1]:ends[i]]: its values, each after 4 bytes of size.
	// A null has none, and a list any number.
	text   []byte
	ends   []int
	digest uint64
	owner  *dictionary
}

const valueHeader = 4

func (e *entries) add(out table.Sink, column int, index uint64) (err error) {
	if index >= uint64(len(e.ends)) {
		return damaged("an index lies outside its dictionary")
	}
	entry := e.text[:e.ends[index]]
	if index > 0 {
		entry = entry[e.ends[index-1]:]
	}
	for len(entry) > 0 && err == nil {
		end := valueHeader + int(binary.LittleEndian.Uint32(entry))
		err = table.Type{Kind: table.Bytes}.Add(out, column, entry[valueHeader:end])
		entry = entry[end:]
	}
	return err
}

// A dictionary is charged for as long as its stream may still refer to it, and
// again while a frame is parsed that did. Frames cannot keep it charged all along,
// since nothing tells when one is passed over.
type dictionary struct {
	entries
	hash *xxhash.Digest

	mu    sync.Mutex
	users int
	size  int64
	lease *memory.Lease
}

// newDictionary returns an empty dictionary, with one user.
func newDictionary(budget *memory.Budget) (*dictionary, error) {
	const ownSize = 256
	lease, err := budget.Reserve(ownSize, "an Arrow dictionary")
	d := &dictionary{hash: xxhash.New(), users: 1, size: ownSize, lease: lease}
	d.owner = d
	return d, err
}

// charge changes the number of users and the size. Only raising one can fail.
func (d *dictionary) charge(users int, size int64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.lease.Resize((d.size + size) * int64(min(d.users+users, 1))); err != nil {
		return err
	}
	d.users, d.size = d.users+users, d.size+size
	return nil
}

func (d *dictionary) acquire() error { return d.charge(1, 0) }
func (d *dictionary) release()       { _ = d.charge(-1, 0) }

// grow makes room for n more items. The old list stays charged, since earlier batches may hold it.
func grow[T byte | int](d *dictionary, list []T, n, itemSize int) ([]T, error) {
	if len(list)+n <= cap(list) {
		return list, nil
	}
	size := max(len(list)+n, 2*cap(list))
	if err := d.charge(0, int64(size*itemSize)); err != nil {
		return list, err
	}
	return append(make([]T, 0, size), list...), nil
}

// append adds the rows of a batch of one column as entries.
func (d *dictionary) append(b *batch, budget *memory.Budget) error {
	r, err := newReader(b)
	if err != nil {
		return err
	}
	lease, err := budget.Reserve(r.memory(), "an Arrow dictionary")
	if err != nil {
		return err
	}
	defer lease.Release()
	defer r.close()
	if err := r.open(budget); err != nil {
		return err
	}
	for row := range b.rows {
		start := len(d.text)
		if d.ends, err = grow(d, d.ends, 1, 8); err != nil {
			return err
		}
		if err := r.read(d, row); err != nil {
			return err
		}
		d.ends = append(d.ends, len(d.text))
		_, _ = d.hash.Write(d.text[start:]) // it never fails
		_, _ = d.hash.WriteString(marker)   // no value has that size
	}
	d.digest = d.hash.Sum64()
	return nil
}

// Room and End make the dictionary a [table.Sink].
func (d *dictionary) Room(n int) (room []byte, err error) {
	if n > math.MaxInt32 {
		return nil, errors.New("a value of an Arrow dictionary must be shorter than 2 GiB")
	}
	if d.text, err = grow(d, d.text, valueHeader+n, 1); err != nil {
		return nil, err
	}
	return d.text[len(d.text)+valueHeader : cap(d.text)], nil
}

func (d *dictionary) End(_, size int) error {
	d.text = binary.LittleEndian.AppendUint32(d.text, uint32(size))
	d.text = d.text[:len(d.text)+size]
	return nil
}
