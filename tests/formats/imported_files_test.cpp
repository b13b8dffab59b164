// What a PyTorch reference imports from its own folder.
#include "formats/imported_files.hpp"

#include <map>
#include <set>

#include "code/python_imports.hpp"
#include "helpers.hpp"

namespace kjudge::testing {
namespace {

TEST(PythonImports, AreFoundInEveryForm) {
  EXPECT_EQ(python_imports(R"(
import a, b.c as d  # import comment
from . import e; import f
from ...g.h import (i as j,
                    k,)
text = "import quoted"
def forward():
    try: import l
    except ImportError as error: raise ValueError from error
if __name__ == "__main__":
    import entry
from m import *
if __name__ != "__main__":
    import n
)"),
            (Words{"a", "b.c", ".e", "f", "...g.h.i", "...g.h.k", "l", "m.*", "n"}));
}

TEST(ImportedFiles, ChangeTheReferencesHashAndNoOtherFileDoes) {
  const ScratchFolder scratch;
  const fs::path& home = scratch.path();
  const PythonFile reference{home / "model.py", "import torch, util\n"};
  EXPECT_EQ(imported_files(reference).sha256, "");

  fs::create_directory(home / "ops");
  const std::map<std::string, std::string> files{{"util.PY", "import model\nimport ops.norm\n"},
                                                 {"ops/__init__.py", ""},
                                                 {"ops/norm.py", "from .sums import total\n"},
                                                 {"ops/sums.py", "from . import norm\n"}};
  for (const auto& [name, text] : files) write_file_atomically(home / name, text);
  std::set<std::string> hashes{"", imported_files(reference).sha256};
  for (const char* other : {"entry.py", "ops/unused.py"}) write_file_atomically(home / other, "1");
  EXPECT_TRUE(hashes.contains(imported_files(reference).sha256));
  for (const auto& [name, text] : files) {
    write_file_atomically(home / name, text + "# edited\n");
    EXPECT_TRUE(hashes.insert(imported_files(reference).sha256).second) << name;
  }
}

}  // namespace
}  // namespace kjudge::testing
