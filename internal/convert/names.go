package convert

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// calendars gives each language's months from January, a bar, and its weekdays
// from Sunday. A slash parts the forms of one name. Accents and case do not
// count, and an abbreviation is listed only if no form begins with it.
var calendars = [...]struct {
	languages wordList
	names     string
}{
	{" en ", "january february march april may june july august september october november december | sunday monday tuesday wednesday/weds thursday friday saturday"},
	{" de ", "januar/jänner februar/feber märz/maerz/mrz april mai juni juli august september oktober november dezember | sonntag montag dienstag mittwoch donnerstag freitag samstag/sonnabend"},
	{" fr ", "janvier février mars avril mai juin juillet août septembre octobre novembre décembre | dimanche lundi mardi mercredi jeudi vendredi samedi"},
	{" es ", "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre | domingo lunes martes miércoles jueves viernes sábado"},
	{" pt ", "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro | domingo segunda terça quarta quinta sexta sábado"},
	{" it ", "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre | domenica lunedì martedì mercoledì giovedì venerdì sabato"},
	{" ca ", "gener febrer març abril maig juny juliol agost/ag setembre octubre novembre desembre | diumenge/dg dilluns/dl dimarts/dt dimecres/dc dijous/dj divendres/dv dissabte/ds"},
	{" ro ", "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie | duminică luni marți miercuri joi vineri sâmbătă"},
	{" nl ", "januari februari maart/mrt april mei juni juli augustus september oktober november december | zondag maandag dinsdag woensdag donderdag vrijdag zaterdag"},
	{" sv ", "januari februari mars april maj juni juli augusti september oktober november december | söndag måndag tisdag onsdag torsdag fredag lördag"},
	{" da ", "januar februar marts april maj juni juli august september oktober november december | søndag mandag tirsdag onsdag torsdag fredag lørdag"},
	{" nb nn no ", "januar februar mars april mai juni juli august september oktober november desember | søndag mandag tirsdag/tysdag onsdag torsdag fredag lørdag/laurdag"},
	{" fi ", "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta marraskuuta joulukuuta | " +
		"sunnuntaina maanantaina tiistaina keskiviikkona torstaina perjantaina lauantaina"},
	{" et ", "jaanuaril veebruaril märtsil aprillil mail juunil juulil augustil septembril/september oktoobril/oktoober novembril/november detsembril/detsember/dets | " +
		"pühapäev esmaspäev teisipäev kolmapäev neljapäev reede laupäev"},
	{" lv ", "janvāris februāris marts/martā aprīlis maijs/maijā jūnijs/jūnijā jūlijs/jūlijā augusts/augustā septembris oktobris novembris decembris | " +
		"svētdiena pirmdiena otrdiena trešdiena ceturtdiena piektdiena sestdiena"},
	{" lt ", "sausis/sausio vasaris/vasario kovas/kovo balandis/balandžio gegužės birželis/birželio liepa/liepos rugpjūtis/rugpjūčio rugsėjis/rugsėjo spalis/spalio " +
		"lapkritis/lapkričio gruodis/gruodžio | sekmadienis pirmadienis antradienis trečiadienis ketvirtadienis penktadienis šeštadienis"},
	{" pl ", "styczeń/stycznia luty/lutego marzec/marca kwiecień/kwietnia maja czerwiec/czerwca lipiec/lipca sierpień/sierpnia wrzesień/września października " +
		"listopada grudzień/grudnia | niedziela poniedziałek wtorek środa czwartek piątek/pt sobota"},
	{" cs ", "leden/ledna února březen/března duben/dubna květen/května červen/června/čvn červenec/července/čvc srpen/srpna září říjen/října listopadu " +
		"prosinec/prosince | neděle pondělí úterý středa čtvrtek pátek sobota"},
	{" sk ", "januára februára marec/marca apríla mája júna júla augusta september/septembra október/októbra november/novembra december/decembra | " +
		"nedeľa pondelok utorok streda štvrtok piatok sobota"},
	{" sl ", "januarja februarja marec/marca aprila maja junija julija avgusta september/septembra oktober/oktobra november/novembra december/decembra | " +
		"nedelja ponedeljek torek sreda četrtek petek sobota"},
	{" hr ", "siječanj/siječnja veljača/veljače ožujak/ožujka travanj/travnja svibanj/svibnja lipanj/lipnja srpanj/srpnja kolovoza rujan/rujna listopada " +
		"studeni/studenoga prosinac/prosinca | nedjelja ponedjeljak utorak srijeda četvrtak petak subota"},
	{" sr bs ", "januara/јануара februara/фебруара marta/марта aprila/априла maja/маја juna/juni/јуна jula/juli/јула avgusta/augusta/августа " +
		"septembar/septembra/септембар/септембра oktobar/oktobra/октобар/октобра novembar/novembra/новембар/новембра decembar/decembra/децембар/децембра | " +
		"nedelja/nedjelja/недеља ponedeljak/ponedjeljak/понедељак utorak/уторак sreda/srijeda/среда četvrtak/четвртак petak/петак subota/субота"},
	{" hu ", "január február március április május június július augusztus szeptember október november december | vasárnap hétfő kedd szerda csütörtök péntek szombat"},
	{" tr ", "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık | pazar pazartesi/pzt salı çarşamba perşembe cuma cumartesi/cmt"},
	{" el ", "ιανουάριος/ιανουαρίου φεβρουάριος/φεβρουαρίου μάρτιος/μαρτίου απρίλιος/απριλίου μάιος/μαΐου ιούνιος/ιουνίου ιούλιος/ιουλίου αύγουστος/αυγούστου " +
		"σεπτέμβριος/σεπτεμβρίου οκτώβριος/οκτωβρίου νοέμβριος/νοεμβρίου δεκέμβριος/δεκεμβρίου | κυριακή δευτέρα τρίτη τετάρτη πέμπτη παρασκευή σάββατο"},
	{" ru ", "январь/января февраль/февраля марта апрель/апреля май/мая июнь/июня июль/июля августа сентябрь/сентября октябрь/октября ноябрь/ноября декабрь/декабря | " +
		"воскресенье/вс понедельник/пн вторник среда четверг/чт пятница/пт суббота/сб"},
	{" uk ", "січень/січня лютий/лютого березень/березня квітень/квітня травень/травня червень/червня липень/липня серпень/серпня вересень/вересня жовтень/жовтня " +
		"листопада грудень/грудня | неділя/нд понеділок/пн вівторок/вт середа/ср четвер/чт пʼятниця/пт субота/сб"},
	{" bg ", "януари февруари март април май юни юли август септември октомври ноември декември | неделя/нд понеделник/пн вторник сряда четвъртък/чт петък/пт събота/сб"},
	{" id ms ", "januari februari maret/mac april mei juni juli/julai agustus/agt/ags/ogos september oktober november desember/disember | " +
		"minggu/ahad senin/isnin selasa rabu kamis/khamis jumat/jumaat sabtu"},
	{" hi ", "जनवरी/जन फ़रवरी/फ़र मार्च अप्रैल मई जून जुलाई अगस्त सितंबर/सितम्बर अक्टूबर/अक्तूबर नवंबर/नवम्बर दिसंबर/दिसम्बर | रविवार सोमवार मंगलवार बुधवार गुरुवार शुक्रवार शनिवार"},
	{" ar ", "يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر | الأحد الاثنين الثلاثاء الأربعاء الخميس الجمعة السبت"},
}

// calendar numbers a language's months from 1, and its weekdays from 1 for
// Sunday. Its keys are folded names and their beginnings.
type calendar struct{ months, weekdays map[string]int }

// builtCalendars holds the calendar of each language that has been used.
var builtCalendars sync.Map

// calendarOf has the language's names, and the English ones, which sites in
// any language may print.
func calendarOf(language string) *calendar {
	if c, ok := builtCalendars.Load(language); ok {
		return c.(*calendar)
	}
	var months, weekdays [][]string
	for _, entry := range calendars {
		if entry.languages.has(language) || entry.languages.has("en") {
			m, w, _ := strings.Cut(fold(entry.names), "|")
			months, weekdays = append(months, strings.Fields(m)), append(weekdays, strings.Fields(w))
		}
	}
	c := &calendar{indexNames(months, 3), indexNames(weekdays, 2)}
	builtCalendars.Store(language, c)
	return c
}

// indexNames numbers each name, and each beginning of it that has shortest
// letters or more. One that begins two names is given -1.
func indexNames(lists [][]string, shortest int) map[string]int {
	index, whole := map[string]int{}, map[string]int{}
	for _, names := range lists {
		for i, forms := range names {
			for form := range strings.SplitSeq(forms, "/") {
				whole[form] = i + 1
				for letters := []rune(form); len(letters) >= shortest; letters = letters[:len(letters)-1] {
					if known := index[string(letters)]; known == 0 {
						index[string(letters)] = i + 1
					} else if known != i+1 {
						index[string(letters)] = -1
					}
				}
			}
		}
	}
	maps.Copy(index, whole)
	return index
}

// longestName bounds, in bytes, the words that are looked up.
const longestName = 40

// month is 0 for a word that names none.
func (c *calendar) month(word string) int {
	if len(word) > longestName {
		return 0
	}
	return max(0, c.months[fold(word)])
}

// weekday is 0 for a word that names none, and -1 for one that may name two.
func (c *calendar) weekday(word string) int {
	if len(word) > longestName {
		return 0
	}
	return c.weekdays[fold(word)]
}

// languageOfMonth finds a language that has a month of that whole name.
func languageOfMonth(word string) string {
	word = strings.ToLower(word)
	for _, entry := range calendars {
		months, _, _ := strings.Cut(entry.names, "|")
		if strings.Contains(months, word) && slices.Contains(strings.FieldsFunc(months, isNotLetter), word) {
			return firstWord(string(entry.languages[1:]))
		}
	}
	return ""
}

// fold takes off case and accents.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		// The marks of Devanagari are vowels, other than its dot.
		if unicode.Is(unicode.Mn, r) && (!unicode.Is(unicode.Devanagari, r) || r == '\u093c') {
			return -1
		}
		// By way of upper case, ı becomes i and ς becomes σ.
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFD.String(text))
}
