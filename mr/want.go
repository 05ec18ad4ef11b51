package mr

import "errors"

// Want says that only the frequent keys of a result will be read. Where all keys
// would not fit in memory and the input can be read again, the job then rules out
// the rare ones instead of spilling them. Its answers are exact either way.
//
// The zero Want, and any job with a Store, a Reduce, Only or Input.Pre, keeps every key.
type Want struct {
	// Top, if positive, is the highest [Query.Top] that will be asked for.
	Top int
	// Min, if positive, is the lowest [Query.Min] that will be asked for.
	Min int64
}

// Want returns what a job must keep to answer q, apart from its Observe.
func (q Query) Want() (w Want) {
	if len(q.Prefix) == 0 && q.Keys == nil {
		w.Top = max(q.Top, 0)
	}
	if q.Min != nil {
		w.Min = max(*q.Min, 0)
	}
	return w
}

// ErrRuledOut says that a query needs keys that Job.Want has ruled out.
var ErrRuledOut = errors.New("the result holds only the keys that Job.Want asked for")

// Complete reports whether the result holds every key. If not, it answers the queries that
// stay within Job.Want and have no Observe, and looks up the keys that it has. All else is [ErrRuledOut].
func (r *Result) Complete() bool { return r.proven == Want{} }

func (r *Result) answers(q Query) bool {
	asked := q.Want()
	return r.Complete() || q.Observe == nil && asked.Min >= r.proven.Min && (r.proven.Top == 0 || asked.Top > 0 && asked.Top <= r.proven.Top)
}
