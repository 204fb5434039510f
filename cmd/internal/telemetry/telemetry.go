// Package telemetry sends traces to where the standard OTEL_* variables say.
package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"github.com/graphc/graphc/runtime"
)

// queueSize replaces the SDK's 2,048, which one wide `foreach` would overflow.
const queueSize = 1 << 16

// Start turns tracing on in an engine's config, if the environment asks for it.
// Call finish before the process ends. Whatever goes wrong is only logged.
func Start(config *runtime.Config, version string) (finish func()) {
	s, err := readSettings()
	if err != nil {
		logError(fmt.Errorf("tracing is off: %w", err))
	}
	if s == nil {
		return func() {}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(logError))
	// The stock exporter reads the settings again. It would log their mistakes a
	// second time, and quote a key that was given in place of its file's name.
	otel.SetLogger(logr.Discard())
	exporter, err := newExporter(s)
	if err != nil {
		logError(fmt.Errorf("tracing is off: %w", err))
		return func() {}
	}
	// The provider reads the same variables again, and logs what is wrong with them.
	about, _ := resource.New(context.Background(), resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "graphc"), attribute.String("service.version", version)), resource.WithFromEnv())
	var options []sdk.BatchSpanProcessorOption
	if os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE") == "" {
		options = append(options, sdk.WithMaxQueueSize(queueSize))
	}
	queue := &countingQueue{SpanProcessor: sdk.NewBatchSpanProcessor(exporter, options...)}
	provider := sdk.NewTracerProvider(sdk.WithResource(about), sdk.WithSpanProcessor(queue))
	config.TracerProvider, config.Propagator = provider, s.propagator
	return func() {
		exporter.hurry()
		_ = provider.Shutdown(context.Background()) // the exporter logs its own failures
		if ended, delivered := queue.ended.Load(), exporter.delivered.Load(); delivered < ended {
			logError(fmt.Errorf("%d of %d spans were lost", ended-delivered, ended))
		}
	}
}

func logError(err error) { slog.Warn("metrics error", "error", err) }

// countingQueue lets a loss be told, since a full queue drops spans in silence.
type countingQueue struct {
	sdk.SpanProcessor
	ended atomic.Int64
}

func (q *countingQueue) OnEnd(span sdk.ReadOnlySpan) {
	if span.SpanContext().IsSampled() {
		q.ended.Add(1)
	}
	q.SpanProcessor.OnEnd(span)
}
