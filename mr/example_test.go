package mr_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
)

func text(s string) []input.Source {
	return []input.Source{input.Reader("example", strings.NewReader(s))}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func printAll(result *mr.Result, q mr.Query) {
	for pair, err := range result.All(context.Background(), q) {
		check(err)
		fmt.Printf("%s %d\n", pair.Key, pair.Value)
	}
}

// Word count needs nothing but its input.
func Example() {
	result, err := mr.Job{Sources: text("to be or not to be")}.Run(context.Background())
	check(err)
	defer func() { check(result.Close()) }()
	printAll(result, mr.Query{})
	// Output:
	// be 2
	// not 1
	// or 1
	// to 2
}

// keyCommaValue maps lines such as "sales,4000".
func keyCommaValue() mr.Mapper {
	return func(record mr.Record, out *mr.Emitter) error {
		key, number, _ := bytes.Cut(record.Text, []byte(","))
		value, err := strconv.ParseInt(string(number), 10, 64)
		if err == nil {
			out.Emit(key, value)
		}
		return err
	}
}

// The sum of salaries by department.
func ExampleMapper() {
	job := mr.Job{Sources: text("sales,4000\nresearch,5200\nsales,3500\n"), NewMapper: keyCommaValue}
	result, err := job.Run(context.Background())
	check(err)
	defer func() { check(result.Close()) }()
	printAll(result, mr.Query{ByCount: true})
	// Output:
	// sales 7500
	// research 5200
}

// The highest temperature of each month.
func ExampleJob_reduce() {
	job := mr.Job{
		Sources:   text("01,-7\n07,31\n01,-2\n07,28\n"),
		NewMapper: keyCommaValue,
		Reduce:    func(a, b int64) int64 { return max(a, b) },
	}
	result, err := job.Run(context.Background())
	check(err)
	defer func() { check(result.Close()) }()
	printAll(result, mr.Query{})
	// Output:
	// 01 -2
	// 07 31
}

// A store answers later questions without a second scan.
func ExampleJob_Open() {
	ctx := context.Background()
	store, err := os.MkdirTemp("", "store")
	check(err)
	defer func() { check(os.RemoveAll(store)) }()
	counted, err := mr.Job{Sources: text("apple apply bat apple"), Store: store}.Run(ctx)
	check(err)
	check(counted.Close())

	saved, err := mr.Job{}.Open(ctx, store)
	check(err)
	defer func() { check(saved.Close()) }()
	bats, found, err := saved.Lookup([]byte("bat"))
	check(err)
	fmt.Println(bats, found)
	printAll(saved, mr.Query{Prefix: []byte("app"), Top: 1})
	// Output:
	// 1 true
	// apple 2
}
