#include "submission/python_syntax.hpp"

#include "process/child.hpp"
#include "submission/submission_files.hpp"
#include "support/text.hpp"

namespace kjudge {

std::optional<std::string> find_syntax_error(const fs::path& interpreter, const fs::path& file,
                                             const std::string& name) {
  if (has_extension(name, ".json")) return std::nullopt;  // a solution, with its sources inside
  constexpr const char* kParse = R"(import sys
try:
    compile(open(sys.argv[1], "rb").read(), sys.argv[2], "exec", dont_inherit=True)
except SyntaxError as error:
    print(f"{type(error).__name__}: {error.msg}")
    print(f"at {sys.argv[2]}:{error.lineno or 1}: {(error.text or '').strip()[:200]}")
)";
  Child parser({{interpreter, "-I", "-S", "-X", "utf8", "-W", "ignore", "-c", kParse,
                 fs::absolute(file), name},
                inherit({"PATH", "HOME", "LD_LIBRARY_PATH"}),
                "/"});
  const bool ended =
      parser.wait({.seconds = 20, .resident_bytes = int64_t{2} << 30}) == Child::Event::kExited;
  const std::string printed(trim(parser.take_output().head));
  const bool found = ended && parser.succeeded() && printed.find("Error: ") != std::string::npos;
  return found ? std::optional(printed) : std::nullopt;
}

}  // namespace kjudge
