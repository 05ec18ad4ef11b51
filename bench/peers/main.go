// Peers times wordcount beside other tools that can do the same count.
//
//	go run ./bench/peers [-workloads kjv,linux] [-peers clickhouse] [-file TEXT]...
//
// It builds the corpora from Debian packages into a cache, builds wordcount, and
// runs it and each installed peer in turn, round after round, so that a machine
// whose speed drifts slows them all alike. Every output must equal ours. It prints
// a Markdown table, in which a ratio is the peer's time over ours, for the best
// and for the median times. The peer "baseline" is wordcount on a simpler workload.
//
// ClickHouse runs through its npm package: npm install chdb, then give -chdb or
// set NODE_PATH. The other peers are found on PATH, and so are zstd, lbzip2, xz
// and python3 with pyarrow, which make some of the corpora.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"example.com/wordcount/bench/internal/measure"
)

type options struct {
	workloads, peers    string
	files               []string
	cache, chdb, binary string
	threads, repeats    int
	patience            time.Duration
	prepareOnly         bool
}

func main() {
	log.SetFlags(0)
	var o options
	cache, _ := os.UserCacheDir() // without one, the cache is in the current folder
	flag.StringVar(&o.workloads, "workloads", measure.Names(workloads, workloadName), "the workloads to run; may be empty")
	flag.StringVar(&o.peers, "peers", "clickhouse,pipe,baseline,jieba,duckdb,coreutils", "whom to run beside wordcount, out of "+measure.Names(peers, peerName))
	flag.Func("file", "also count a cleaned copy of this text `file`; repeatable", func(path string) error {
		o.files = append(o.files, path)
		return nil
	})
	flag.StringVar(&o.cache, "cache", filepath.Join(cache, "wordcount-corpora"), "the `folder` for packages, corpora and outputs")
	flag.StringVar(&o.chdb, "chdb", "", "the `folder` in which npm installed chdb (default: found by NODE_PATH)")
	flag.StringVar(&o.binary, "binary", "", "the wordcount to run (default: built from the checkout)")
	flag.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads for every tool")
	flag.IntVar(&o.repeats, "repeats", 3, "timed rounds after the warm-up")
	flag.DurationVar(&o.patience, "patience", 15*time.Second, "a peer whose warm-up takes longer is not run again")
	flag.BoolVar(&o.prepareOnly, "prepare", false, "only build the corpora")
	flag.Parse()
	if flag.NArg() > 0 || o.threads < 1 || o.repeats < 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, o); err != nil {
		log.Fatal("peers: ", err)
	}
}

func peerName(c contender) string { return c.name }

func run(ctx context.Context, o options) error {
	chosen, err := measure.Choose(workloads, workloadName, o.workloads)
	if err != nil {
		return err
	}
	wanted, err := measure.Choose(peers, peerName, o.peers)
	if err != nil {
		return err
	}
	if o.cache, err = filepath.Abs(o.cache); err != nil {
		return err
	}
	if err := os.MkdirAll(o.cache, 0o777); err != nil {
		return err
	}
	for _, w := range chosen {
		for _, name := range w.corpora() {
			if _, err := prepare(ctx, o.cache, name); err != nil {
				return err
			}
		}
	}
	if o.prepareOnly {
		return nil
	}
	if o.chdb != "" {
		if err := os.Setenv("NODE_PATH", filepath.Join(o.chdb, "node_modules")); err != nil {
			return err
		}
	}

	lab, err := measure.NewLab(ctx, o.cache, o.binary)
	if err != nil {
		return err
	}
	defer lab.Close()
	for i, file := range o.files {
		w := workload{name: filepath.Base(file), rival: "clickhouse", target: 7, corpus: filepath.Join(filepath.Base(lab.Dir), fmt.Sprint("file-", i))}
		if err := copyClean(file, filepath.Join(o.cache, w.corpus)); err != nil {
			return err
		}
		chosen = append(chosen, w)
	}

	r := race{lab: lab, options: o, contenders: installed(ctx, wanted)}
	fmt.Printf("\n%s/%s, %d threads, best and median of %d runs\n\n", runtime.GOOS, runtime.GOARCH, o.threads, o.repeats)
	printHeader()
	var faults error
	for _, w := range chosen {
		results, err := r.run(ctx, w)
		if err != nil {
			return errors.Join(faults, fmt.Errorf("%s: %w", w.name, err))
		}
		faults = errors.Join(faults, printRows(w, results))
	}
	return faults
}

// installed returns wordcount and those of the wanted peers that can be run,
// and prints their versions.
func installed(ctx context.Context, wanted []contender) []contender {
	found := []contender{ours}
	for _, peer := range wanted {
		if peer.version != nil {
			version, err := measure.Output(ctx, "", peer.version[0], peer.version[1:]...)
			if err != nil {
				log.Printf("leaving out %s: %v", peer.name, err)
				continue
			}
			first, _, _ := strings.Cut(string(version), "\n")
			fmt.Printf("%s: %s\n", peer.name, first)
		}
		found = append(found, peer)
	}
	return found
}
