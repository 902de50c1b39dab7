package pagetext

import (
	"fmt"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// Markdown converts the HTML of a page's body.
func Markdown(body string) (string, error) {
	root, err := html.Parse(strings.NewReader("<!doctype html><body>" + body))
	if err != nil {
		return "", fmt.Errorf("reading the page's HTML: %w", err)
	}
	return convert(root)
}

// Article is Markdown for the main content alone. It returns "" if the page has none.
func Article(title, body string) (string, error) {
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the languages of code blocks
	article, err := parser.Parse(strings.NewReader("<!doctype html><meta charset=utf-8><title>"+html.EscapeString(title)+"</title><body>"+body), nil)
	if err != nil {
		return "", fmt.Errorf("looking for the article: %w", err)
	}
	if article.Node == nil {
		return "", nil
	}
	return convert(article.Node)
}

func convert(root *html.Node) (string, error) {
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithSkipEmptyRows(true),
		),
	)).ConvertNode(root)
	if err != nil {
		return "", fmt.Errorf("writing Markdown: %w", err)
	}
	return string(markdown), nil
}
