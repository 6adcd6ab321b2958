package induce

import (
	"cmp"
	"slices"

	"crawlrun/internal/xslices"
)

// A candidate's cost is the sum of those of its parts. The lower it is, the likelier the field is to hold
// on other pages and after a redesign. Only the differences matter.
const (
	// What names an element: see name.go.
	costItemprop  = 6  // [itemprop=price]
	costTopHead   = 6  // h1
	costID        = 8  // #price
	costClass     = 10 // .price, and a tag of XML
	costAttribute = 11 // [data-testid=price], meta[name=author]
	costTellTag   = 16 // h2, time, address
	costStem      = 17 // [id^=price-], [class*=Item_price], a[href*="/author/"]
	costNumbered  = 18 // .box2
	costPlainTag  = 25 // div, td
	costLooks     = 28 // .bold, .col-md-4, [width="50%"]
	costState     = 40 // .active, .in-stock
	costEcho      = 8  // more, for a name with a word of the value
	charsPerName  = 16 // the length of an id
	costGenerated = 70 // .css-1x2y3z, #post-1234

	// How names are joined: see route.go.
	costStep        = 2  // each step after the first
	costTagInPath   = 5  // a plain tag, beside a better name
	costNoName      = 30 // a path of plain tags alone
	costNoNameInRow = 13 // such a path, in a row
	costPosition    = 22 // :nth-of-type(3)
	costLine        = 13 // the third text of an element
	costLast        = 16 // :last-child
	costSibling     = 10 // h1 + p
	costOwnText     = 4  // ::text
	costRemove      = 9  // remove: del

	// Words of the page that lead to the value: see caption.go.
	costLabel     = 5  // label= or column=, for a text that is marked as a label
	costUnmarked  = 10 // for a text that merely stands before the value
	costUnproven  = 22 // for such a text, until it has stood before two different values
	costLongLabel = 5  // each word of such a text after the third, and five times that if it is a link
	costFarLabel  = 7  // each text between the label and the value
	costContains  = 18 // dt:contains("Weight") + dd
	costShared    = 24 // td:contains("mpg"), where every value has that unit
	costNextText  = 28 // the text after a label, by XPath
	innerShare    = 3  // what divides the cost of a route inside a label's value, which has little room to go astray

	// Data: see data.go.
	costSchema = 1  // schema=
	costNested = 4  // a thing inside another
	costBlock  = 8  // JSON in a script or an attribute
	costScript = 46 // js=
	costMember = 1  // each step of a JSONPath
	costFilter = 5  // [?@.name=='Weight']
	costFirst  = 4  // [0]
	costAnyKey = 20 // $..price

	// Where the value stands: see place.go and surroundings.go.
	costMeta    = 6  // the content of a meta tag, or the page's title
	costInAttr  = 12 // any other attribute
	costAddress = 6  // the page's own URL
	costAside   = 20 // a menu, a box of other records, or what is hidden or struck out

	// How the text becomes the value: see reading.go and pattern.go.
	costConvert     = 2  // a format, or words that a type drops; a locale costs its rank
	costInSentence  = 7  // each word but one that stands around a number
	costUntyped     = 30 // a number, date or address that has to stay text
	costRegex       = 20
	costSign        = 2  // a regex leans on punctuation
	costWord        = 4  // on a label, or a word in lower case
	costName        = 12 // on a word that may belong to this record
	costShape       = 3  // on the value's own run of digits and letters
	costPlainShape  = -8 // on a shape that little else has, such as a phone number's, and on nothing else
	costOneWord     = 12 // on the value being one word, though it has no digit
	costSpread      = 4  // each further text of the element that a regex searches
	costNoContext   = 6  // on nothing else
	charsPerCost    = 12 // the text that a regex or type drops
	costMostDropped = 45

	// What the examples show: see search.go.
	costSeveral = 14 // the selector matches other values too, so it leans on their order
	costInList  = 3  // those are the value's like, as a second author is
	costElse    = 18
	bonusHint   = 9 // a name, label or key has a word of the field's name

	// maxLoneChoice is the most that one choice of an `else` may cost, if only one example bears it out.
	maxLoneChoice = 60
	// rivalMargin is how much dearer than the best a candidate may be, and still leave the choice open.
	rivalMargin = 8
	// searchMargin is how much dearer than the best a candidate may be, and still be looked for.
	searchMargin = 10
)

// byCostOf sorts a list stably. It moves each element once, where slices.SortStableFunc would move these large ones many times.
func byCostOf[T any](list []T, cost func(*T) int) []T {
	order := make([][2]int, len(list))
	for i := range list {
		order[i] = [2]int{cost(&list[i]), i}
	}
	slices.SortFunc(order, func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
	return xslices.Map(order, func(at [2]int) T { return list[at[1]] })
}
