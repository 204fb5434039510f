package form

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// numberPattern has a sign, digits that spaces may group in threes, a mark, a fraction and an exponent.
var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?) ?(\d{1,3}(?: \d{3})+|\d*)(?:([.,])(\d*))?([eE][-+]?\d+)?$`)
})

// readNumber reads a number as people write it, and never guesses: 1,000 is a
// thousand in one country and one in the next.
func readNumber(text string, integer bool) (value any, problem string) {
	text = strings.TrimSpace(strings.Map(plainNumberRune, text))
	parts := numberPattern().FindStringSubmatch(text)
	switch {
	case parts == nil && strings.Count(text, ",")+strings.Count(text, ".") > 1:
		return nil, "Write the number with no commas or points between the thousands."
	case (parts == nil || parts[2]+parts[4] == "") && integer:
		return nil, "Write a whole number in digits, such as 42."
	case parts == nil || parts[2]+parts[4] == "":
		return nil, "Write a number in digits, such as 42 or 1.5."
	}
	sign, mark, fraction, exponent := strings.TrimPrefix(parts[1], "+"), parts[3], parts[4], parts[5]
	whole := strings.TrimLeft(strings.ReplaceAll(parts[2], " ", ""), "0")
	mayBeThousands := whole != "" && len(whole) <= 3 && len(fraction) == 3 && exponent == ""
	switch {
	case mayBeThousands && integer:
		return nil, fmt.Sprintf("Write a whole number with no comma or point, such as %s.", sign+whole+fraction)
	case mayBeThousands && mark == ",":
		return nil, fmt.Sprintf("The comma can be read in two ways. Write %s if it marks thousands, and %s if it marks decimals.",
			sign+whole+fraction, sign+whole+","+fraction+"0") // a phone's keys for numbers may have no point
	}
	value, err := jsonvalue.From(json.Number(sign + "0" + whole + "." + fraction + "0" + exponent))
	if err != nil {
		return nil, "This number is too large."
	}
	if float, _ := jsonvalue.Float(value); integer && (float != math.Trunc(float) || (exponent == "" && strings.Trim(fraction, "0") != "")) {
		return nil, "Must be a whole number."
	}
	return value, ""
}

// plainNumberRune undoes what keyboards and word processors make of a number.
func plainNumberRune(r rune) rune {
	const fullWidth = '０' - '0'
	switch {
	case r == '−' || unicode.Is(unicode.Pd, r):
		return '-'
	case unicode.IsSpace(r) || r == '\'' || r == '’': // the Swiss write 1’000
		return ' '
	case unicode.Is(unicode.Cf, r): // marks of direction, which come with pasted text
		return -1
	case r >= '＋' && r <= '９':
		return r - fullWidth
	case r >= '٠' && r <= '٩':
		return r - '٠' + '0'
	case r >= '۰' && r <= '۹':
		return r - '۰' + '0'
	}
	return r
}
