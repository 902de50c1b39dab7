package main

import (
	"context"
	"fmt"

	runbrowser "run-browser"
	"run-browser/internal/app/report"
	"run-browser/internal/app/skill"
	"run-browser/internal/wire"
)

func runSkill(_ context.Context, args []string) error {
	flags := newFlags("skill")
	dir := flags.String("dir", "", "install in this `FOLDER` of skills alone, such as .claude/skills")
	if err := parseFlags(flags, args, 1); err != nil {
		return err
	}
	if flags.Arg(0) != "install" {
		return wire.Errorf(wire.Usage, "the one verb of `run skill` is install").WithHint("run skill install [--dir FOLDER]")
	}
	folders, err := skillFolders(*dir)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		path, old, err := skill.Install(folder, runbrowser.Skill)
		if err != nil {
			return wire.Errorf(wire.Usage, "the skill can't be installed: %v", err).WithHint("Choose another folder with --dir.")
		}
		fmt.Fprintln(report.Stdout, "Installed", path)
		if old != "" {
			fmt.Fprintln(report.Stdout, "  The different file that was there is now", old)
		}
	}
	fmt.Fprintln(report.Stdout, "\n"+skill.Rules)
	return nil
}

func skillFolders(dir string) ([]string, error) {
	if dir == "" {
		return skill.UserFolders()
	}
	// Agents keep skills in hidden folders, so the Never list judges the folder above one.
	_, err := checkPath(skill.Project(dir))
	return []string{dir}, err
}
