package tracing

// The attributes of OpenTelemetry's semantic conventions for generative AI. Those
// for prompts, answers and a tool's arguments are left out on purpose.

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// operation describes an attempt at a model or a tool, by its label.
func operation(label string) []attribute.KeyValue {
	const name = "gen_ai.operation.name"
	if tool, isTool := strings.CutPrefix(label, sched.ToolLabel); isTool {
		return []attribute.KeyValue{attribute.String(name, "execute_tool"), attribute.String("gen_ai.tool.name", tool)}
	}
	provider, model, isModel := strings.Cut(label, "/")
	if !isModel {
		return nil
	}
	return []attribute.KeyValue{
		attribute.String(name, "chat"), attribute.String("gen_ai.provider.name", provider), attribute.String("gen_ai.request.model", model),
	}
}

func spent(usage *event.Usage) []attribute.KeyValue {
	counts := []attribute.KeyValue{
		attribute.Int("gen_ai.usage.input_tokens", usage.PromptTokens), attribute.Int("gen_ai.usage.output_tokens", usage.CompletionTokens),
	}
	if usage.CachedTokens > 0 {
		counts = append(counts, attribute.Int("gen_ai.usage.cache_read.input_tokens", usage.CachedTokens))
	}
	if usage.Cost != nil { // the conventions have no name for it
		counts = append(counts, attribute.Float64("graphc.cost", *usage.Cost))
	}
	return counts
}
