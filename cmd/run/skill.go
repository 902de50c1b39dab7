package main

import (
	"context"
	"fmt"

	"run-browser/internal/app/report"
	"run-browser/internal/app/setup"
	"run-browser/internal/app/skill"
	"run-browser/internal/wire"
)

func runSkill(_ context.Context, args []string) error {
	flags := newFlags("skill")
	dir := flags.String("dir", "", "install only in this `FOLDER` of skills, such as .claude/skills")
	if err := parseFlags(flags, args, 1); err != nil {
		return err
	}
	if flags.Arg(0) != "install" {
		return wire.Errorf(wire.Usage, "`run skill` has only the subcommand install").WithHint("run skill install [--dir FOLDER]")
	}
	if err := installSkills(*dir); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "\nNo agent's settings were changed. To let an agent call run without a prompt, run `browserctl setup`\n"+
		"in your own terminal. Never allow an agent to call browserctl.")
	return nil
}

// installSkills installs in dir, or for every agent if dir is empty.
func installSkills(dir string) error {
	agents, err := setup.Agents()
	if dir != "" {
		// Agents keep skills in hidden folders, so the Never list is applied to the folder above one.
		if _, err := checkPath(skill.Project(dir)); err != nil {
			return err
		}
		return installSkill(dir, setup.SkillFor(agents, dir))
	}
	for _, agent := range agents {
		if err := installSkill(agent.Skills, agent.Skill()); err != nil {
			return err
		}
	}
	return err
}

func installSkill(folder, text string) error {
	path, old, err := skill.Install(folder, text)
	if err != nil {
		return wire.Errorf(wire.Usage, "the skill can't be installed: %v", err).WithHint("Choose another folder with --dir.")
	}
	fmt.Fprintln(report.Stdout, "Installed", path)
	if old != "" {
		fmt.Fprintln(report.Stdout, "  The different file that was there is now", old)
	}
	return nil
}
