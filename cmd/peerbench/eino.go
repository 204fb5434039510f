package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/cloudwego/eino/compose"
)

// eino's two modes. Only the first can loop.
const (
	pregel = string(compose.AnyPredecessor)
	dag    = string(compose.AllPredecessor)
)

func einoIncrement() *compose.Lambda {
	return compose.InvokableLambda(func(_ context.Context, n int) (int, error) { return n + 1, nil })
}

func einoRun(graph *compose.Graph[int, int], steps int, mode string) sample {
	options := []compose.GraphCompileOption{compose.WithNodeTriggerMode(compose.NodeTriggerMode(mode))}
	if mode == pregel {
		options = append(options, compose.WithMaxRunSteps(steps+10))
	}
	runnable := must(graph.Compile(ctx, options...))
	return steadily(func() int { return must(runnable.Invoke(ctx, 0)) })
}

func einoLoop(size int, mode string) sample {
	graph := compose.NewGraph[int, int]()
	mustNot(graph.AddLambdaNode("a", einoIncrement()))
	mustNot(graph.AddEdge(compose.START, "a"))
	mustNot(graph.AddBranch("a", compose.NewGraphBranch(func(_ context.Context, n int) (string, error) {
		if n < size {
			return "a", nil
		}
		return compose.END, nil
	}, map[string]bool{"a": true, compose.END: true})))
	return einoRun(graph, size, mode)
}

func einoChain(size int, mode string) sample {
	graph, before := compose.NewGraph[int, int](), compose.START
	for i := range size {
		name := fmt.Sprint("n", i)
		mustNot(graph.AddLambdaNode(name, einoIncrement()))
		mustNot(graph.AddEdge(before, name))
		before = name
	}
	mustNot(graph.AddEdge(before, compose.END))
	return einoRun(graph, size, mode)
}

func einoFanOut(size int, mode string) sample {
	compose.RegisterValuesMergeFunc(func(lists [][]int) ([]int, error) { return slices.Concat(lists...), nil })
	graph := compose.NewGraph[int, int]()
	mustNot(graph.AddLambdaNode("merge", compose.InvokableLambda(func(_ context.Context, items []int) (int, error) { return len(items), nil })))
	for i := range size {
		name := fmt.Sprint("n", i)
		mustNot(graph.AddLambdaNode(name, compose.InvokableLambda(func(_ context.Context, n int) ([]int, error) { return []int{n + 1}, nil })))
		mustNot(graph.AddEdge(compose.START, name))
		mustNot(graph.AddEdge(name, "merge"))
	}
	mustNot(graph.AddEdge("merge", compose.END))
	return einoRun(graph, 2, mode)
}
