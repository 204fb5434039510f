package dsl

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func (r *reader) scalar(v *Value, node *yaml.Node, start int, tag Span) {
	text := r.source.Text
	value := r.masks.restore(node.Value, node.Style&yaml.DoubleQuotedStyle != 0)
	v.Span = r.source.span(start, start)
	switch {
	case start >= len(text):
		v.flags = flagEmpty
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		v.flags = flagQuoted
		v.Span.End, _ = endOfQuoted(text, start)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		v.flags = flagBlock
		v.Span.End++
		r.source.align(start, flagBlock, value, func(p piece) { v.Span.End = p.span.End })
	case value == "":
		v.flags = flagEmpty
	case strings.HasPrefix(text[start:], value):
		v.Span.End += len(value)
	default:
		r.source.align(start, 0, value, func(p piece) { v.Span.End = p.span.End })
	}
	if written := r.source.TextAt(v.Span); r.inAlias == 0 && (strings.Contains(written, ignoreWord) || strings.ContainsAny(written, "\r\n")) {
		r.prose = append(r.prose, v.Span)
	}

	tagName := r.source.TextAt(tag)
	if tagName == "!!str" || tagName == "" && v.has(flagQuoted|flagBlock) {
		v.Scalar = value
		return
	}
	v.Scalar = resolve(value)
	if _, isNumber := jsonvalue.Float(v.Scalar); isNumber {
		var err error
		if v.Scalar, err = jsonvalue.From(v.Scalar); err != nil {
			why := "that JSON cannot hold"
			if len(value) > jsonvalue.MaxDigits/2 {
				why = fmt.Sprintf("of more than %d digits", jsonvalue.MaxDigits)
			}
			r.askForQuotes(codeSchema, v.Span, "YAML reads "+quote(value)+" as a number "+why)
			v.discard()
		}
	}
	if v.Kind == ScalarValue && !fitsTag(v.Scalar, tagName) {
		r.report(codeSyntax, tag, quote(tagName)+" does not fit "+v.describe(), "remove the tag")
		v.discard()
	}
}

func fitsTag(scalar any, tag string) bool {
	switch tag {
	case "!!null":
		return scalar == nil
	case "!!bool":
		return scalar == true || scalar == false
	case "!!int":
		_, isWhole := jsonvalue.Digits(scalar)
		return isWhole
	case "!!float":
		_, isNumber := jsonvalue.Float(scalar)
		return isNumber
	}
	return true
}

// resolve types an unquoted scalar by the core schema of YAML 1.2.
func resolve(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	if !strings.Contains("0123456789+-.", text[:1]) {
		return text
	}
	if digits, ok := strings.CutPrefix(text, "0x"); ok && consistsOf(digits, "0123456789abcdefABCDEF") {
		return wholeNumber(digits, 16)
	}
	if digits, ok := strings.CutPrefix(text, "0o"); ok && consistsOf(digits, "01234567") {
		return wholeNumber(digits, 8)
	}
	if !consistsOf(text, "0123456789+-.eE") {
		return text
	}
	if whole, err := strconv.Atoi(text); err == nil {
		return whole
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil || math.IsInf(number, 0) {
		return json.Number(text)
	}
	return text
}

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

func wholeNumber(digits string, base int) any {
	if whole, err := strconv.ParseInt(digits, base, 0); err == nil {
		return int(whole)
	}
	if digits = strings.TrimLeft(digits, "0"); len(digits) > 2*jsonvalue.MaxDigits { // too long in any base, and slow to convert
		return math.Inf(1)
	}
	whole, _ := new(big.Int).SetString(digits, base)
	return json.Number(whole.String())
}
