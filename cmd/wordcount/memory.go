package main

// --memory bounds the whole process, but a job answers only for what it
// allocates and maps. The rest is the program itself and the garbage that the
// Go collector has yet to find:
//
//	--memory = programMemory + libraryMemory + garbage + Job.Memory
//
// Neither of the collector's own settings can bound the garbage. GOGC allows a
// multiple of the live heap, which is huge beside a 2 GiB zstd window. A fixed
// GOMEMLIMIT would have to know the live heap in advance, as the job moves its
// budget between the heap and the dictionary outside it. So the limit is set
// anew after each collection, to what is in use plus the allowance.

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"example.com/wordcount/cmd/wordcount/internal/flags"
	"example.com/wordcount/mr"
)

const (
	// programMemory covers the executable's pages, nearly all of which the system
	// may map, and the runtime's stacks and tables.
	programMemory = 26 << 20
	// heapAtStart stands for what is in use until the first collection tells.
	heapAtStart = 8 << 20
	// Garbage may take a share of --memory. The share must exceed the 3% of the
	// heap that the collector holds back from a limit, or it would never rest.
	minGarbage   = 5 << 20
	garbageShare = 16
	// gcPercent spares a small job any collection, and has a job with a large
	// budget reuse its garbage before it touches fresh pages.
	gcPercent = 400

	maxKey   = 16 << 20
	keyShare = 16
)

// limitMemory keeps the process within total bytes, or by default half of the
// machine's, provided that job keeps to the share that it is given here.
func limitMemory(job *mr.Job, total int64) {
	if total == 0 {
		total = max(mr.MachineMemory()/2, flags.MinMemory)
	}
	garbage := max(minGarbage, total/garbageShare)
	job.Memory = total - programMemory - libraryMemory - garbage
	job.MaxKey = int(min(maxKey, total/keyShare))
	job.OnGarbage = debug.FreeOSMemory

	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(heapAtStart + garbage)
	afterEachCollection(func() { debug.SetMemoryLimit(runtimeInUse() + garbage) })
}

// runtimeInUse is the memory that the runtime holds, less garbage and free pages.
func runtimeInUse() int64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/gc/heap/live:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	total, released, free, objects, live := value(0), value(1), value(2), value(3), value(4)
	return total - released - free - objects + live
}

// afterEachCollection leaves an object for the collector to find, again and again.
func afterEachCollection(f func()) {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		afterEachCollection(f)
		f()
	}, struct{}{})
}
