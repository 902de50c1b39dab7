package input

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"

	"run-browser/internal/wire"
)

func read(name, text string, options Options) (string, error) {
	var rows []string
	err := Read(iotest.HalfReader(strings.NewReader(text)), name, options, func(args json.RawMessage) error {
		rows = append(rows, string(args))
		return nil
	})
	return strings.Join(rows, " "), err
}

func encode(t *testing.T, as encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := as.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestOneTableSavedInManyWays(t *testing.T) {
	const plain = "name,qty\n김치,1\nmiso,2\n"
	const want = `{"name":"김치","qty":"1"} {"name":"miso","qty":"2"}`
	tabs := strings.ReplaceAll(plain, ",", "\t")
	for way, file := range map[string]struct {
		name, text string
		options    Options
	}{
		"plain":               {text: plain},
		"no last newline":     {text: strings.TrimSpace(plain)},
		"BOM":                 {text: "\ufeff" + plain},
		"CRLF":                {text: strings.ReplaceAll(plain, "\n", "\r\n")},
		"CR":                  {text: strings.ReplaceAll(plain, "\n", "\r")},
		"CR CR LF":            {text: strings.ReplaceAll(plain, "\n", "\r\r\n")},
		"DOS end mark":        {text: plain + "\x1a"},
		"semicolons":          {text: strings.ReplaceAll(plain, ",", ";")},
		"bars":                {text: strings.ReplaceAll(plain, ",", "|")},
		"sep line":            {text: "sep=;\n" + strings.ReplaceAll(plain, ",", ";")},
		"TSV":                 {name: "a.tsv", text: tabs},
		"stdin":               {name: "stdin", text: plain},
		"Excel Unicode text":  {name: "a.txt", text: encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), tabs)},
		"UTF-16BE":            {text: encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), plain)},
		"UTF-16 without BOM":  {text: encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), plain)},
		"CP949":               {text: encode(t, korean.EUCKR, plain), options: Options{Encoding: "CP949"}},
		"BOM beats the flag":  {text: "\ufeff" + plain, options: Options{Encoding: "cp949"}},
		"empty rows":          {text: "\nname,qty\n\n김치,1\n,\n  \nmiso,2\n,\n"},
		"empty columns":       {text: ",name,qty,,\n,김치,1,,\n,miso,2,,\n"},
		"trailing delimiters": {text: "name,qty\n김치,1,\nmiso,2,\n"},
		"title":               {text: "Stock list\n" + plain},
		"padded title":        {text: "Stock list,\nAs of May,\n,\n" + plain},
		"title with a comma":  {text: "Stock, May\n\n" + strings.ReplaceAll(plain, ",", ";")},
		"comment":             {text: "# made by a, b, c\n" + plain},
		"spaces":              {text: "name, qty\n김치, 1\nmiso, \"2\"\n"},
		"all quoted":          {text: "\"name\",\"qty\"\n\"김치\",\"1\"\n\"miso\",\"2\"\n"},
		"pandas index":        {text: ",name,qty\n0,김치,1\n1,miso,2\n"},
		"two files joined":    {text: "\ufeffname,qty\n김치,1\n\ufeffname,qty\nmiso,2\n"},
		"no header":           {text: "김치,1\nmiso,2\n", options: Options{Header: []string{"name", "qty"}}},
		"header line":         {text: "a,b\n\"c\n" + plain, options: Options{HeaderLine: 3}},
		"JSON":                {name: "a.json", text: "[\n {\"name\": \"김치\", \"qty\": \"1\"},\n {\"name\":\"miso\",\"qty\":\"2\"}\n]\n"},
		"JSON Lines":          {name: "stdin", text: "\ufeff" + strings.ReplaceAll(want, " ", "\r\n\r\n")},
	} {
		if file.name == "" {
			file.name = "a.csv"
		}
		if got, err := read(file.name, file.text, file.options); err != nil || got != want {
			t.Errorf("%s: got %s, %v", way, got, err)
		}
	}
}

func TestValuesArriveAsWritten(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.csv", "id,note\n007, <a> \n", `{"id":"007","note":" <a> "}`},
		{"a.csv", "a,b\n\"x,\r\n\"\"y\"\"\",z\n", `{"a":"x,\n\"y\"","b":"z"}`},
		{"a.csv", "a,b\n5\" nail,\"x,y\"\nnext,z\n", `{"a":"5\" nail","b":"x,y"} {"a":"next","b":"z"}`},
		{"a.csv", "a;b\nx;1,5\ny;2,5\n", `{"a":"x","b":"1,5"} {"a":"y","b":"2,5"}`},
		{"a.csv", "a,b,c\nx,,\n\ny,z,w\n", `{"a":"x","b":"","c":""} {"a":"y","b":"z","c":"w"}`},
		{"a.csv", "n\nbad\n1\n2\n", `{"n":"bad"} {"n":"1"} {"n":"2"}`},
		{"a.csv", "domain\na.test\nb.test\n", `{"domain":"a.test"} {"domain":"b.test"}`},
		{"a.csv", "SKU\nA-1\nB-2\n", `{"SKU":"A-1"} {"SKU":"B-2"}`},
		{"a.csv", "sha256\n9f86d0\n2c26b4\n", `{"sha256":"9f86d0"} {"sha256":"2c26b4"}`},
		{"a.csv", "product.id\n1\n2\n", `{"product.id":"1"} {"product.id":"2"}`},
		{"a.csv", "row,args.host\n1,a.test\n", `{"row":"1","args.host":"a.test"}`},
		{"a.csv", "My links\n\nurl\nhttp://a.test\n", `{"url":"http://a.test"}`},
		{"a.csv", "# From: x\n# On: y\nname\nkim\n", `{"name":"kim"}`},
		{"a.csv", "By,Kim,\n,,\na,b,c\n1,2,3\n", `{"a":"1","b":"2","c":"3"}`},
		{"a.csv", "http://a.test\nhttp://b.test\n", `{"value":"http://a.test"} {"value":"http://b.test"}`},
		{"a.txt", " kimchi \n\n[draft] \"miso\n", `{"value":"kimchi"} {"value":"[draft] \"miso"}`},
		{"a.txt", "http://a.test/1,2\nhttp://a.test/3,4", `{"value":"http://a.test/1,2"} {"value":"http://a.test/3,4"}`},
		{"a.json", `["12345678901234567890", 9007199254740992, -0, 1.10]`, `{"value":"12345678901234567890"} {"value":9007199254740992} {"value":-0} {"value":1.10}`},
		{"a.jsonl", `{"tags": [1, null]}`, `{"tags":[1,null]}`},
	} {
		if got, err := read(c.name, c.text, Options{}); err != nil || got != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestWhatIsAmbiguousNamesItsLineAndCause(t *testing.T) {
	long := "a,b\n" + strings.Repeat("x,y\n", sampleSize/2)
	for _, c := range []struct {
		name, text string
		options    Options
		want       string
	}{
		{name: "a.csv", text: "a,b\nx,y\n" + encode(t, korean.EUCKR, "김치,z\n"), want: "line 3: this is not text in UTF-8"},
		{name: "a.csv", text: "a,b\n\xff\xff,z\n", options: Options{Encoding: "cp949"}, want: "line 2: this is not text in cp949"},
		{name: "a.csv", text: long + "\xe9,z\n", want: "line 524290: this is not text"},
		{name: "a.csv", text: "a,b\nx,y\n\nx,y,z\n", want: `line 4: cell 3, "z", has no column name`},
		{name: "a.csv", text: "a,b\nx,y,z\nu,v,w\n", want: "line 2: cell 3"},
		{name: "a.csv", text: "a,,c\nx,y,z\nu,v,w\n", want: "line 2: cell 2"},
		{name: "a.csv", text: "a,b\n\"x\ny\",z\nTotal 1\n", want: `line 4: "Total 1" has 1 of the 2 cells`},
		{name: "a.csv", text: "a,b\nx,\"y\nu,v\n", want: "line 2: a cell starts with a quote"},
		{name: "a.csv", text: "a,b\n5\" x,\"y\nu,v\n", want: "line 2: a cell starts with a quote"},
		{name: "a.csv", text: "a,\"b\nx,y\n", want: "line 1: a cell starts with a quote"},
		{name: "a.csv", text: "\"a\"x,b\nx,y\nu,v\n", want: "line 1: a cell starts with a quote"},
		{name: "a.csv", text: "a,b\nx,\"" + strings.Repeat("y\n", maxRow), want: "line 2: this row is over 8 MB"},
		{name: "a.csv", text: "a,b,a\nx,y,z\n", want: `line 1: two columns are named "a"`},
		{name: "a.csv", text: "a,b;c\nx,y;z\n", want: "line 1: both ',' and ';'"},
		{name: "a.csv", text: "kim,kim@a.test\nlee,lee@a.test\n", want: `line 1: "kim@a.test" looks like data`},
		{name: "a.csv", text: "example.com\nshop.test\nweb3.org\n", want: `line 1: "example.com" looks like data`},
		{name: "a.csv", text: "SKU-1001\nSKU-1002\nSKU-1003\n", want: `line 1: "SKU-1001" looks like data`},
		{name: "a.csv", text: "B07XJ8C8F5\nB0BSHF7WHW\n", want: `line 1: "B07XJ8C8F5" looks like data`},
		{name: "a.csv", text: "user1\nuser2\n", want: `line 1: "user1" looks like data`},
		{name: "a.csv", text: "/about\n/a/b.html\n", want: `line 1: "/about" looks like data`},
		{name: "a.csv", text: "@kim\n@lee\n", want: `line 1: "@kim" looks like data`},
		{name: "a.csv", text: "US\nDE\nFR\n", want: `line 1: "US" looks like data`},
		{name: "a.csv", text: "blue,SKU-1\nred,SKU-2\n", want: `line 1: "SKU-1" looks like data`},
		{name: "a.csv", text: "name\nSmith, J\nDoe, K\n", want: "line 1: the column names could be here or on line 2"},
		{name: "a.csv", text: "Stock, May\n\nname,qty\nx,1\n", want: "line 1: the column names could be here or on line 3"},
		{name: "a.csv", text: "a,b\nx,1\ny,2\nTotal,3\n", want: "line 4: this looks like a line of totals"},
		{name: "a.csv", text: "a,b\n,kg\nx,1\ny,2\n", want: "line 2: this looks like a line of units"},
		{name: "a.csv", text: "```csv\na\nx\n```\n", want: "line 1: this is a Markdown code fence"},
		{name: "a.csv", text: "a,b\n", want: "has no rows"},
		{name: "a.csv", text: "", want: "has no rows"},
		{name: "a.csv", text: "PK\x03\x04", want: "is a workbook"},
		{name: "a.txt", text: "Seoul, Korea\nParis, France\n", want: "line 1: this could be a table"},
		{name: "a.txt", text: "url\nhttp://a.test\n", want: `line 1: "url" could be a heading`},
		{name: "a.json", text: "[\n{\"a\":1},\n{\"a\":2,\n}\n]", want: "line 4: this is not JSON"},
		{name: "a.json", text: "[\n{\"a\":1},\n{\"a\"", want: "line 3: the file ends"},
		{name: "a.json", text: "[{\"a\":1}", want: "line 1: the file ends"},
		{name: "a.json", text: "[1,\n9007199254740993]", want: `line 2: this row's number "9007199254740993" would reach the script rounded`},
		{name: "a.jsonl", text: `{"a":{"ids":[-1234567890123456789]}}`, want: `line 1: this row's number "-1234567890123456789"`},
		{name: "a.json", text: "[1]\n[2]", want: "line 2: more follows"},
		{name: "a.json", text: "[\n[1]]", want: `line 2: "[1]" is not a row`},
		{name: "a.json", text: `{"rows":[{"a":1}]}`, want: `wrapper around the rows in "rows"`},
		{name: "a.jsonl", text: "{\"a\":1}\n\n{'a':2}\n", want: "line 3: this is not JSON"},
		{name: "a.jsonl", text: "{\"a\":1}\n}\n", want: "line 2: this is not JSON"},
		{name: "a.csv", text: "a\nb\n", options: Options{Encoding: "klingon"}, want: "klingon is not an encoding"},
		{name: "a.csv", text: "a\nb\n", options: Options{Delimiter: "ab"}, want: "is not a delimiter"},
		{name: "a.csv", text: "a\nb\n", options: Options{Format: "xml"}, want: "xml is not a format"},
	} {
		_, err := read(c.name, c.text, c.options)
		if !wire.HasCode(err, wire.Usage) || !strings.Contains(err.Error(), c.want) || wire.AsError(err, "").Hint == "" {
			t.Errorf("%.60q: got %v; want %s, with a hint", c.text, err, c.want)
		}
	}
}

func FuzzEveryRowIsAnObject(f *testing.F) {
	for _, seed := range []string{"T\n\na,b\n1,\"2\"\n", `[{"a":1},2]`, "sep=;\na;b\n", "x\ny\n", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.csv", "a.json", "stdin"} {
			err := Read(strings.NewReader(text), name, Options{}, func(args json.RawMessage) error {
				if !json.Valid(args) || args[0] != '{' {
					t.Errorf("%s gave the row %s", name, args)
				}
				return nil
			})
			if err != nil && !wire.HasCode(err, wire.Usage) {
				t.Errorf("%s failed with %v", name, err)
			}
		}
	})
}
