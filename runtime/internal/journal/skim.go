package journal

// Decoding JSON takes some thirty times as long as stepping over it. So a reader that
// wants little of a record steps through it, and decodes only that little.
//
// These functions take JSON as [Encode] writes it, with no space between tokens, and
// whose checksum was right. On anything else they end early, and never panic.

import "bytes"

// valueEnd returns the index after the value that starts at data[at].
func valueEnd(data []byte, at int) int {
	for depth := 0; at < len(data); at++ {
		switch data[at] {
		case '"':
			if at = stringEnd(data, at) - 1; depth == 0 {
				return at + 1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return at
			}
			if depth--; depth == 0 {
				return at + 1
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return len(data)
}

func stringEnd(data []byte, at int) int {
	const short = 16 // as most are, and for these a call costs more than a loop
	for i := at + 1; i < min(at+short, len(data)) && data[i] != '\\'; i++ {
		if data[i] == '"' {
			return i + 1
		}
	}
	for {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += 1 + next
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

// eachItem steps through the array at data[at], and returns the index after it. Visit
// is given the start of each item, and returns its end. Any other value is stepped over.
func eachItem(data []byte, at int, visit func(at int) int) int {
	if !bytes.HasPrefix(data[at:], []byte("[")) || bytes.HasPrefix(data[at:], []byte("[]")) {
		return valueEnd(data, at)
	}
	for at = visit(at + 1); at < len(data) && data[at] == ','; {
		at = visit(at + 1)
	}
	return min(at+1, len(data))
}

// eachField is eachItem for an object.
func eachField(data []byte, at int, visit func(name []byte, at int) int) int {
	if at+1 >= len(data) || data[at] != '{' || data[at+1] != '"' {
		return valueEnd(data, at)
	}
	for more := true; more; more = at+1 < len(data) && data[at] == ',' && data[at+1] == '"' {
		colon := stringEnd(data, at+1)
		if colon >= len(data) {
			return len(data)
		}
		at = visit(data[at+2:colon-1], colon+1)
	}
	return min(at+1, len(data))
}

// field returns the JSON of one field of an object, or nil.
func field(object []byte, wanted string) (value []byte) {
	eachField(object, 0, func(name []byte, at int) int {
		end := valueEnd(object, at)
		if string(name) == wanted {
			value = object[at:end]
		}
		return end
	})
	return value
}

// withoutEchoes takes from a batch what a replay works out again, and what a run
// repeats at every pause: the data of its questions, and its failures so far.
func withoutEchoes(payload []byte) []byte {
	var kept []byte
	copied := 0
	drop := func(at int) int {
		kept = append(append(kept, payload[copied:at]...), "null"...)
		copied = valueEnd(payload, at)
		return copied
	}
	question := func(at int) int {
		return eachField(payload, at, func(name []byte, at int) int {
			if string(name) == "data" {
				return drop(at)
			}
			return valueEnd(payload, at)
		})
	}
	inOutcome := func(name []byte, at int) int {
		switch string(name) {
		case "interrupts":
			return eachItem(payload, at, question)
		case "failures":
			return drop(at)
		}
		return valueEnd(payload, at)
	}
	eachItem(payload, 0, func(at int) int {
		return eachField(payload, at, func(name []byte, at int) int {
			switch string(name) {
			case "interrupt":
				return question(at)
			case "outcome":
				return eachField(payload, at, inOutcome)
			}
			return valueEnd(payload, at)
		})
	})
	if kept == nil {
		return payload
	}
	return append(kept, payload[copied:]...)
}
