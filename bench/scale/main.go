// Scale checks that wordcount stays exact and within its memory budget when the
// input is huge or awkward.
//
//	go run ./bench/scale terabyte [-bytes 1e12] [-keys 5e8] [-memory 4G]
//	go run ./bench/scale top [-bytes 2e10] [-top 1000] [-least 100] [-memory 1G]
//	go run ./bench/scale matrix [-cases 3-grams,one-line] [-size 50M] [-memory 64M,256M]
//
// The first pipes one enormous generated stream into the binary. The second has it
// find the phrases planted in a huge file, without a spill. The third runs
// every mode and every hard shape of input at two sizes, with several thread
// counts and budgets. All check all of every output, and fail on a wrong count
// or a peak resident size over the budget.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"example.com/wordcount/bench/internal/measure"
)

// A trial declares its flags, and returns the function that runs it.
type trial func(*flag.FlagSet) func(context.Context, *measure.Lab) error

var trials = map[string]trial{"terabyte": terabyte, "top": top, "matrix": matrix}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || trials[os.Args[1]] == nil {
		log.Print("usage: scale terabyte|top|matrix [flags]; -h after one lists its flags")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("scale: ", err)
	}
}

func run(name string, args []string) error {
	flags := flag.NewFlagSet(name, flag.ExitOnError)
	dir := flags.String("dir", os.TempDir(), "a `folder` on disk for inputs, outputs and spills")
	binary := flags.String("binary", "", "the wordcount to run (default: built from the checkout)")
	try := trials[name](flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	lab, err := measure.NewLab(ctx, *dir, *binary)
	if err != nil {
		return err
	}
	defer lab.Close()
	return try(ctx, lab)
}

// An amount is a flag that holds a positive number, such as 64, 5e8 or 4G.
type amount int64

const units = "KMGT"

func (a *amount) Set(s string) error {
	digits := strings.TrimRight(s, units)
	n, err := strconv.ParseFloat(digits, 64)
	if unit := s[len(digits):]; unit != "" {
		n *= float64(int64(1024) << (10 * strings.IndexByte(units, unit[0])))
	}
	if err != nil || len(s) > len(digits)+1 || !(n >= 1 && n < 1<<62) {
		return fmt.Errorf("%q is not a positive number such as 64, 5e8 or 4G", s)
	}
	*a = amount(n)
	return nil
}

func (a amount) String() string {
	unit := ""
	for i := 0; i < len(units) && a > 0 && a%1024 == 0; i++ {
		a, unit = a/1024, units[i:i+1]
	}
	return strconv.FormatInt(int64(a), 10) + unit
}

// amounts is a flag that holds a comma-separated list of them.
type amounts []amount

func (list *amounts) Set(s string) error {
	parts := strings.Split(s, ",")
	*list = make(amounts, len(parts))
	for i, part := range parts {
		if err := (*list)[i].Set(part); err != nil {
			return err
		}
	}
	return nil
}

func (list amounts) String() string { return measure.Names(list, amount.String) }
