package telemetry

// The numbers are the fields of opentelemetry/proto/trace/v1/trace.proto. A test
// reads the result with the official types.

import (
	"encoding/hex"

	"github.com/VictoriaMetrics/easyproto"
)

func (r *exportRequest) protobuf() []byte {
	var whole easyproto.Marshaler
	from, message := &r.ResourceSpans[0], whole.MessageMarshaler().AppendMessage(1)
	appendAttributes(message.AppendMessage(1), 1, from.Resource.Attributes)
	scope := message.AppendMessage(2)
	scope.AppendMessage(1).AppendString(1, from.ScopeSpans[0].Scope.Name)
	for _, s := range from.ScopeSpans[0].Spans {
		s.appendTo(scope.AppendMessage(2))
	}
	return whole.Marshal(nil)
}

func (s *span) appendTo(message *easyproto.MessageMarshaler) {
	appendID := func(field uint32, text string) {
		id, _ := hex.DecodeString(text) // the SDK wrote it
		message.AppendBytes(field, id)
	}
	appendID(1, s.TraceID)
	appendID(2, s.SpanID)
	message.AppendString(3, s.TraceState)
	appendID(4, s.ParentSpanID)
	message.AppendString(5, s.Name)
	message.AppendInt64(6, int64(s.Kind))
	message.AppendSfixed64(7, s.Start)
	message.AppendSfixed64(8, s.End)
	appendAttributes(message, 9, s.Attributes)
	message.AppendInt64(10, int64(s.DroppedAttributes))
	for _, e := range s.Events {
		happened := message.AppendMessage(11)
		happened.AppendSfixed64(1, e.At)
		happened.AppendString(2, e.Name)
		appendAttributes(happened, 3, e.Attributes)
	}
	message.AppendInt64(12, int64(s.DroppedEvents))
	ended := message.AppendMessage(15)
	ended.AppendString(2, s.Status.Message)
	ended.AppendInt64(3, int64(s.Status.Code))
}

func appendAttributes(message *easyproto.MessageMarshaler, field uint32, attributes []keyValue) {
	for _, a := range attributes {
		pair := message.AppendMessage(field)
		pair.AppendString(1, a.Key)
		a.Value.appendTo(pair.AppendMessage(2))
	}
}

func (v anyValue) appendTo(message *easyproto.MessageMarshaler) {
	switch {
	case v.String != nil:
		message.AppendString(1, *v.String)
	case v.Bool != nil:
		message.AppendBool(2, *v.Bool)
	case v.Int != nil:
		message.AppendInt64(3, *v.Int)
	case v.Array != nil:
		array := message.AppendMessage(5)
		for _, item := range v.Array.Values {
			item.appendTo(array.AppendMessage(1))
		}
	}
}

// rejectedIn reads `partial_success.rejected_spans` from a collector's answer, which may well be empty.
func rejectedIn(answer []byte) int64 {
	partial, _, _ := easyproto.GetMessageData(answer, 1)
	rejected, _, _ := easyproto.GetInt64(partial, 1)
	return rejected
}
