package store

// The ledger maps keys to values, both opaque here, and says what input the committed runs cover.
//
// It may have millions of entries, of which a commit changes a few. So it is a short list of runs, where a
// newer entry hides an older one and an empty value stands for none. A commit appends a run of its changes,
// and merges the newest runs once there are several of about one size. That keeps the list, and the number
// of times that an entry is rewritten, logarithmic. A finished store is only read, so its list is made shorter.

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"slices"
)

// MergeFrom returns the index from which runs should be merged into one, so that each is more than three times
// as large as all that follow. It is the last index if they already are.
func MergeFrom(runs []Run) int {
	const ratio, tiny = 3, 16 << 10
	from := len(runs) - 1
	var following int64
	for i, run := range slices.Backward(runs) {
		if run.Bytes <= ratio*following {
			from = i
		}
		following += max(run.Bytes, tiny)
	}
	return from
}

// ledgerUpdate writes the runs of the ledger for a commit. If that fails, its new runs stay until the next Create.
type ledgerUpdate struct {
	store *Store
	runs  []Run
	// finishes says that the commit is the last of a count.
	finishes bool

	text    []byte // the keys and values of pending
	pending []change
}

type change struct{ key, value, end int }

func (u *ledgerUpdate) apply(ctx context.Context, changes iter.Seq2[[]byte, []byte], memory int64) error {
	if changes == nil {
		return context.Cause(ctx)
	}
	const changeSize = 24
	limit := int(min(max(memory/4, 64<<10), 16<<20)) // append leaves as much again behind
	for key, value := range changes {
		start := len(u.text)
		u.text = append(append(u.text, key...), value...)
		u.pending = append(u.pending, change{start, start + len(key), len(u.text)})
		if len(u.text)+changeSize*len(u.pending) >= limit {
			if err := u.flush(ctx); err != nil {
				return err
			}
		}
	}
	if err := u.flush(ctx); err != nil || !u.finishes {
		return err
	}
	return u.merge(MergeFrom(u.runs))
}

// fullTier returns the index of the newest runs if there are enough of about one size to merge, or else the length of runs.
func fullTier(runs []Run) int {
	const tier, ratio, tiny = 8, 4, 16 << 10
	var total int64
	for i, run := range slices.Backward(runs) {
		if total += max(run.Bytes, tiny); len(runs)-i >= tier && ratio*run.Bytes <= total {
			return i
		}
	}
	return len(runs)
}

// flush writes the pending changes as a run.
func (u *ledgerUpdate) flush(ctx context.Context) error {
	if ctx.Err() != nil || len(u.pending) == 0 {
		return context.Cause(ctx)
	}
	key := func(c change) []byte { return u.text[c.key:c.value] }
	slices.SortStableFunc(u.pending, func(a, b change) int { return bytes.Compare(key(a), key(b)) })
	err := u.appendRun(func(add func(key, value []byte) error) (err error) {
		for i, c := range u.pending {
			if err == nil && (i+1 == len(u.pending) || !bytes.Equal(key(c), key(u.pending[i+1]))) {
				err = add(key(c), u.text[c.value:c.end])
			}
		}
		return err
	})
	u.text, u.pending = u.text[:0], u.pending[:0]
	for err == nil && fullTier(u.runs) < len(u.runs) {
		err = u.merge(fullTier(u.runs))
	}
	return err
}

// merge replaces the runs from an index on with one.
func (u *ledgerUpdate) merge(from int) error {
	if from >= len(u.runs)-1 {
		return nil
	}
	merged := slices.Clone(u.runs[from:])
	u.runs = u.runs[:from]
	err := u.appendRun(func(add func(key, value []byte) error) error {
		r, err := u.store.newLedgerReader(merged)
		if err != nil {
			return err
		}
		defer r.close()
		scanErr := r.scan(nil, nil, func(key, value []byte) bool {
			if from > 0 || len(value) > 0 { // in the oldest run, a deletion has nothing to hide
				err = add(key, value)
			}
			return err == nil
		})
		return cmp.Or(scanErr, err)
	})
	for _, run := range except(merged, u.store.committed.ledger) {
		err = cmp.Or(err, u.store.Drop(run.ID))
	}
	return err
}

func (u *ledgerUpdate) appendRun(rows func(add func(key, value []byte) error) error) error {
	draft := u.store.NewDraft()
	defer draft.Discard()
	if err := draft.fill(rows); err != nil || len(draft.tables) == 0 {
		return err
	}
	run, err := draft.Ingest()
	u.runs = append(u.runs, run)
	return err
}
