// User counts standard input with the library, as a module of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/input"
)

func main() {
	ctx := context.Background()
	result, err := mr.Job{Sources: []input.Source{input.Reader("standard input", os.Stdin)}}.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer result.Close()
	for pair, err := range result.All(ctx, mr.Query{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\t%d\n", pair.Key, pair.Value)
	}
}
