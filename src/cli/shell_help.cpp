#include "cli/shell_help.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"

namespace rafter::cli {
namespace {

bool is_flag(const Option& option) { return std::holds_alternative<bool*>(option.target); }
bool is_named(const Option& option) { return option.names.starts_with('-'); }

std::string escaped(std::string_view text, const std::map<char, const char*>& escapes) {
  std::string result;
  for (const char letter : text)
    escapes.contains(letter) ? result.append(escapes.at(letter)) : result.append(1, letter);
  return result;
}

std::string roff(std::string_view text) {
  return "\\&" + escaped(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}});
}

std::string manual_page(const std::vector<Verb>& verbs) {
  std::string text = R"(.TH RAFTER 1 "" "Rafter )" RAFTER_VERSION R"("
.SH NAME
rafter \- a roofline profiler for CPUs and GPUs
.SH SYNOPSIS
.B rafter
.I COMMAND
[OPTION...]
.SH DESCRIPTION
Rafter tells which loop of an unmodified program is how far from what the machine can do, why, and
which data is to blame. It needs no root and no hardware counters.
.SH COMMANDS
)";
  for (const Verb& verb : verbs) {
    text += fmt::format(".SS rafter {}\n{}.\n.PP\n.EX\n{}\n.EE\n", verb.name, roff(verb.summary),
                        roff(verb.example));
    for (const Option& option : verb.options) {
      const std::string value = is_flag(option) || !is_named(option) ? ""
                                : option.choices.empty()
                                    ? " VALUE"
                                    : fmt::format(" {}", fmt::join(option.choices, " | "));
      text += fmt::format(".TP\n\\fB{}\\fR{}\n{}.\n", roff(escaped(option.names, {{',', ", "}})),
                          roff(value), roff(option.help));
    }
  }
  return text + R"(.SH EXIT STATUS
That of the recorded program; or 1 for a broken rule of \-\-fail\-if, 2 for wrong usage or an
unreadable file, 125 for a failure of Rafter, and 126 or 127 if the program cannot be started.
.SH ENVIRONMENT
The roofs are cached under XDG_CACHE_HOME. NO_COLOR turns colour off.
.SH SEE ALSO
The manual is in share/doc/rafter, beside the folder that holds the program.
)";
}

std::string for_bash(const std::vector<Verb>& verbs) {
  std::string names;
  std::string values;
  std::string options;
  for (const Verb& verb : verbs) {
    names += verb.name + " ";
    std::string own = "--help";
    for (const Option& option : verb.options) {
      if (is_named(option)) own += " " + escaped(option.names, {{',', " "}});
      if (option.choices.empty()) continue;
      values += fmt::format("    {}:{}:*) words='{}' ;;\n", verb.name, option.names,
                            fmt::join(option.choices, " "));
    }
    options += fmt::format("    {}:*:-*) words='{}' ;;\n", verb.name, own);
  }
  return fmt::format(R"(_rafter() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *" -- "* ]] || return 0
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$current in
{}{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _rafter rafter
)",
                     values, options, names);
}

std::string for_zsh(const std::vector<Verb>& verbs) {
  const auto help = [](const std::string& text) {
    return escaped(text, {{'\'', R"('\'')"}, {'[', "\\["}, {']', "\\]"}, {':', "\\:"}});
  };
  std::string names;
  std::string cases;
  for (const Verb& verb : verbs) {
    names += fmt::format("    '{}:{}'\n", verb.name, help(verb.summary));
    cases += fmt::format("  {}) _arguments -S", verb.name);
    for (const Option& option : verb.options) {
      if (!is_named(option)) continue;
      const std::string value = is_flag(option) ? ""
                                : option.choices.empty()
                                    ? ":value:_files"
                                    : fmt::format(":value:({})", fmt::join(option.choices, " "));
      for (const std::string_view name : words_of(option.names, ","))
        cases += fmt::format(" \\\n    '*{}[{}]{}'", name, help(option.help), value);
    }
    cases += verb.command != nullptr ? " '*::command:_normal' ;;\n" : " '*:file:_files' ;;\n";
  }
  return fmt::format(R"(#compdef rafter
if ((CURRENT == 2)); then
  local -a verbs=(
{}  )
  _describe command verbs
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

}  // namespace

std::string shell_help(const std::vector<Verb>& verbs, const std::string& kind) {
  return kind == "man" ? manual_page(verbs) : kind == "bash" ? for_bash(verbs) : for_zsh(verbs);
}

}  // namespace rafter::cli
