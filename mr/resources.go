package mr

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	system "github.com/pbnjay/memory"

	"example.com/wordcount/mr/internal/dict"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/resume"
	"example.com/wordcount/mr/internal/spare"
	"example.com/wordcount/mr/internal/unit"
	"example.com/wordcount/spill"
)

const (
	// MinMemory is the smallest Job.Memory.
	MinMemory = 24 << 20

	maxKey = 16 << 20
	// fewWorkers have enough of the last cache between them for larger combiners.
	fewWorkers = 8
	// keyCopies of the longest key are in buffers while a result is read.
	keyCopies = 4
	// A query needs minQuery, and whoever consumes it is promised minSpare.
	minQuery = 9 << 20
	minSpare = 6 << 20
)

// MachineMemory is the memory of the machine, or less if the process's control
// group or its ulimit allows less.
func MachineMemory() int64 {
	total := system.TotalMemory()
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		total = min(total, limit)
	}
	total = min(total, memory.CgroupHigh(os.DirFS("/")))
	return min(int64(total), 2*min(addressable(), math.MaxInt64/2))
}

// addressable is the largest budget that fits in the address space. The
// dictionary, the heap and an oversize record each reserve up to the whole of it.
func addressable() int64 {
	if left, limited := memory.AddressSpace(); limited {
		return max(left/4, MinMemory)
	}
	return math.MaxInt64
}

var defaultPool = sync.OnceValue(func() *memory.Pool { return memory.NewPool(max(MachineMemory()/2, MinMemory)) })

// resources is a job's machine settings, with the defaults filled in.
type resources struct {
	pool    *memory.Pool
	shared  bool // other jobs may want the pool
	threads int
	maxKey  int
}

func (j Job) resources() resources {
	r := resources{shared: j.Memory == 0, threads: cmp.Or(j.Threads, runtime.GOMAXPROCS(0))}
	if r.shared {
		r.pool = defaultPool()
	} else {
		r.pool = memory.NewPool(min(j.Memory, addressable()))
	}
	r.maxKey = cmp.Or(j.MaxKey, int(min(maxKey, r.pool.Limit()/16)))
	return r
}

// affordable is how many workers of that size a third of the budget pays for.
func (r resources) affordable(footprint int64) int {
	return int(min(max(r.pool.Limit()/3/footprint, 1), int64(r.threads)))
}

// mapPlan divides the budget for the map phase. The dictionary gets what is left.
type mapPlan struct {
	workers    int
	tablePages int
	splitSize  int
	mapped     bool
	spill      spill.Limits
	fixed      int64
}

func (r resources) planMap(j Job, mapperFootprint int64) mapPlan {
	limit := r.pool.Limit()
	p := mapPlan{tablePages: 1, splitSize: int(min(int64(j.SplitSize), limit/32, 1<<30))}
	footprint := func(mapped bool) int64 {
		return dict.Footprint(p.tablePages) + mapperFootprint + unit.Footprint(j.Input, p.splitSize, mapped)
	}
	p.workers = r.affordable(footprint(false))
	workers := int64(p.workers)
	if workers <= fewWorkers && workers*memory.HugePage <= limit/64 {
		p.tablePages = 2
	}
	_, rationed := memory.AddressSpace()
	p.mapped = !j.Input.NoMmap && !rationed && workers*(footprint(true)-footprint(false)) <= limit/16
	p.spill = spill.Limits{Workers: p.workers, Memory: max(min(limit/24, workers*(4<<20)), 3<<20)}
	p.fixed = workers*footprint(p.mapped) + p.spill.Memory + limit/spare.IdleShare
	if j.Store != "" {
		p.fixed += resume.Footprint(limit)
	}
	return p
}

func (r resources) spare(workers int) int64 {
	return max(min(r.pool.Limit()/16, int64(workers)*(16<<20)), minSpare)
}
