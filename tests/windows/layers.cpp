// The layers below R, which tools/test-windows runs in a folder that holds the kernels and the
// builder. R for Windows does not run there, so plain loops stand in for base R.

#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "blas/product.h"
#include "core/error.h"
#include "device/system.h"
#include "file/reading.h"
#include "file/writing.h"
#include "fuse/reduce.h"
#include "linalg/solvers.h"
#include "work/work.h"

namespace {

using namespace gpumat;
namespace fs = std::filesystem;

void require(bool is_so, const char* claim) {
  if (!is_so) throw std::runtime_error(text("It is not so that ", claim));
}
#define REQUIRE(claim) require(claim, #claim)

struct Matrix {
  Index rows, cols;
  std::vector<double> cells = std::vector<double>(rows * cols);

  double& at(Index i, Index j) { return cells[i + j * rows]; }
  HostView view() { return {cells.data(), DType::float64, Layout::dense(rows, cols)}; }
  bool operator==(const Matrix& other) const { return rows == other.rows && cells == other.cells; }
};

// Products of these are exact, in float too.
Matrix whole(Index rows, Index cols) {
  Matrix x{rows, cols};
  for (Index i = 0; i < rows * cols; i++) x.cells[i] = static_cast<double>(i * i % 23 - 11);
  return x;
}

Matrix times(Matrix a, Matrix b) {
  Matrix c{a.rows, b.cols};
  for (Index j = 0; j < c.cols; j++) {
    for (Index k = 0; k < a.cols; k++) {
      for (Index i = 0; i < c.rows; i++) c.at(i, j) += a.at(i, k) * b.at(k, j);
    }
  }
  return c;
}

Device& device() { return Device::at(0); }

Placement where(DType type = DType::float64) { return {device(), type, Home::device}; }

Array upload(Matrix x, DType type = DType::float64) {
  const auto bytes = static_cast<Index>(x.cells.size() * sizeof(double));
  const std::shared_ptr<HostMemory> memory = allocate_on_host(bytes);
  std::memcpy(memory->data(), x.cells.data(), bytes);
  return from_host(where(type), memory, DType::float64, Layout::dense(x.rows, x.cols));
}

Matrix download(const Array& x) {
  Matrix values{x.rows(), x.cols()};
  to_host(x, values.view());
  return values;
}

std::string in_folder(const char* name) {
  return (fs::current_path() / fs::u8path(name)).u8string();
}

Array matrix_in(const std::shared_ptr<OpenFile>& file, Index rows, Index cols) {
  return stored_matrix({file, 0, rows, cols, DType::float64}, device());
}

template <class Failure, class Body>
bool throws(const Body& body) {
  try {
    body();
  } catch (const Failure&) {
    return true;
  }
  return false;
}

void devices() {
  REQUIRE(!device_catalogue().empty());
  REQUIRE(device().info().has_double && device().info().memory > 0);
  const system::HostRoom room = system::host_room();
  REQUIRE(room.available > 0 && room.available <= room.total);
}

// The larger takes several chunks, and threads.
void transfers() {
  for (const DType type : {DType::float64, DType::float32}) {
    for (const Index rows : {1, 2001})
      REQUIRE(download(upload(whole(rows, 999), type)) == whole(rows, 999));
  }
}

void products() {
  for (const char* engine : {"tiled", "residue"}) {
    const Array product = multiply(upload(whole(131, 70)), upload(whole(70, 67)), where(), engine);
    REQUIRE(download(product) == times(whole(131, 70), whole(70, 67)));
  }
}

void spilling() {
  Allocator& allocator = Allocator::of(device());
  const Index usual = allocator.budget();
  allocator.set_budget(Index{1} << 20);
  const std::vector<Array> parts{upload(whole(300, 200)), upload(whole(200, 301)),
                                 upload(whole(400, 400))};
  const Matrix product = download(multiply(parts[0], parts[1], where(), ""));
  const Index peak = allocator.peak();
  allocator.set_budget(usual);
  REQUIRE(allocator.holdings.spills > 0 && peak <= Index{1} << 20);
  REQUIRE(product == times(whole(300, 200), whole(200, 301)));
  REQUIRE(download(parts[2]) == whole(400, 400));
}

void factorisation() {
  constexpr Index kSide = 150;
  Matrix upper = whole(kSide, kSide);
  Matrix lower{kSide, kSide};
  for (Index j = 0; j < kSide; j++) {
    for (Index i = 0; i < kSide; i++) {
      lower.at(j, i) = upper.at(i, j) = i == j ? 200 : i < j ? upper.at(i, j) : 0;
    }
  }
  const Matrix factor = download(cholesky_of(upload(times(lower, upper)), where()));
  const auto is_near = [](double got, double want) { return std::abs(got - want) < 1e-10; };
  REQUIRE(std::equal(factor.cells.begin(), factor.cells.end(), upper.cells.begin(), is_near));
}

// The bytes include line ends and Ctrl-Z, which a file that is opened as text would spoil.
void files() {
  Matrix first = whole(50, 40);
  std::memset(first.cells.data(), '\n', sizeof(double));
  std::memset(&first.cells[1], '\x1a', sizeof(double));
  const std::string path = in_folder("matrice écrite.bin");
  const Array old = matrix_in(write_matrix(upload(first), path, path + "-new"), 50, 40);
  REQUIRE(fs::file_size(fs::u8path(path)) == first.cells.size() * sizeof(double));
  write_matrix(upload(whole(40, 30)), path, path + "-new");
  REQUIRE(download(old) == first);
  REQUIRE(download(matrix_in(std::make_shared<OpenFile>(path), 40, 30)) == whole(40, 30));
  REQUIRE(throws<FileError>([] { OpenFile(in_folder("absent é.bin")); }));
}

// It keeps its size, and changes well within a second.
void changed_files() {
  const std::string path = in_folder("modifiée.bin");
  for (int turn = 0; turn < 3; turn++) {
    const auto file = write_matrix(upload(whole(9, 9)), path, path + "-new");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::fstream(fs::u8path(path), std::ios::in | std::ios::out | std::ios::binary) << "other";
    REQUIRE(throws<FileError>([&] { file->check(); }));
  }
}

// Only a builder can have delivered, since nothing here asks for the kernel before.
void background_builds() {
  Programs& programs = device().programs();
  const ProgramSpec program{{Source::literal("__kernel void seven(__global T* x) { *x = 7; }")},
                            Defines().set("T", DType::float64)};
  programs.foresee(program);
  REQUIRE(programs.is_building());
  while (programs.is_building()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const Work cell(where(), 1, 1);
  profiler::start();
  device().launch(programs.kernel("seven", program), {1, 1}, {cell.memory()}, 0);
  const std::vector<ProfileRow> costs = profiler::stop();
  REQUIRE(cell.values()[0] == 7);
  const auto builds = [&](bool by_builder) {
    return std::count_if(costs.begin(), costs.end(), [&](const ProfileRow& row) {
      return row.phase == Phase::compile && (row.op == "builder") == by_builder;
    });
  };
  REQUIRE(builds(true) == 1 && builds(false) == 0);
  REQUIRE(fs::file_size(fs::u8path(Programs::record_file)) > 0);
}

void lost_builders() {
  REQUIRE(system::Child::start(system::Command(in_folder("absent"))) == nullptr);
  const auto builder = system::Child::start(system::Command(in_folder("builder/gpumat-builder")));
  REQUIRE(builder != nullptr && builder->send({"no such device", ""}));
  REQUIRE(!builder->receive());
}

}  // namespace

int main() {
  Programs::installation = in_folder(".");
  Programs::record_file = in_folder("cache à part/built");
  const std::vector<std::pair<const char*, void (*)()>> tests{
      {"devices", devices},
      {"transfers", transfers},
      {"products", products},
      {"spilling", spilling},
      {"factorisation", factorisation},
      {"files", files},
      {"changed files", changed_files},
      {"background builds", background_builds},
      {"lost builders", lost_builders}};
  std::size_t failed = 0;
  for (const auto& [name, test] : tests) {
    try {
      test();
    } catch (const std::exception& error) {
      std::cout << name << ": " << error.what() << '\n';
      failed++;
    }
  }
  std::cout << tests.size() - failed << " passed, " << failed << " failed, 0 skipped\n"
            << std::flush;
  std::_Exit(failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
