// Package mr runs MapReduce on one machine, exactly and within a memory budget.
//
// A [Job] names its input and says how to map it to keys and values. Its zero
// value counts words:
//
//	result, err := mr.Job{Sources: input.Paths("corpus")}.Run(ctx)
//	if err != nil {
//		return err
//	}
//	defer result.Close()
//	for pair, err := range result.All(ctx, mr.Query{Top: 10, ByCount: true}) {
//		...
//	}
//
// The input is split into batches. Workers map them to keys, and combine equal
// keys, first each for itself and then in one dictionary. When that outgrows the
// budget it spills to disk as a sorted run. Reading the [Result] merges the runs
// and reduces equal keys.
//
// The package returns errors. It never exits, prints or handles signals.
package mr
