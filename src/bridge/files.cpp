#include "bridge/files.h"

#include "bridge/fields.h"
#include "bridge/session.h"
#include "bridge/vectors.h"
#include "file/reading.h"

namespace gpumat {
namespace {

// Cells of up to this size are saved in a second or two, and then depend on no file.
constexpr Index kMostBytesAlwaysSaved = Index{64} << 20;

struct FileCells {
  std::shared_ptr<OpenFile> file;
  Rcpp::RObject cells;
  bool is_sent = false;
};

const FileCells* source_of(const Buffer& buffer) {
  return std::any_cast<FileCells>(description_of(buffer));
}

std::optional<Array> table_in(SEXP cells, const Stored& stored, Device& device) {
  SEXP table = field(cells, "table");
  if (Rf_isNull(table)) return std::nullopt;
  if (!Rf_isNumeric(table) || XLENGTH(table) != Index{1} << stored.code_bits) {
    refuse_damaged("table");
  }
  return adopted({device, device.supported(stored.type), Home::host}, borrow(table), type_of(table),
                 Layout::dense(XLENGTH(table), 1));
}

Array matrix_of(const FileCells& source, Device& device) {
  SEXP cells = source.cells;
  const std::vector<Index> extents = counts_field(cells, "extents", 2, 2);
  const Index bits = counts_field(cells, "bits", 1, 1)[0];
  if (bits != 0 && bits != 2 && bits != 8 && bits != 16) refuse_damaged("bits");
  // No cell takes less than two bits of the file.
  if (std::max(extents[0], extents[1]) > INT_MAX ||
      extents[0] * extents[1] > 4 * source.file->stamp().bytes) {
    refuse_damaged("extents");
  }
  Stored stored{source.file,       counts_field(cells, "offset", 1, 1)[0],
                extents[0],        extents[1],
                type_field(cells), static_cast<int>(bits)};
  stored.table = table_in(cells, stored, device);
  stored.description = source;
  return stored_matrix(stored, device);
}

// Whether a later R can be expected to find it.
bool will_last(const OpenFile& file) {
  return file.is_at_its_path() && !Rcpp::as<bool>(r_function("is_temporary")(file.path()));
}

// Throws unless the file has the bytes that the reference was saved from.
void check_against(SEXP reference, OpenFile& file) {
  const auto refuse = [&](std::string_view cause) {
    throw FileError(text("\"", file.path(), "\" ", cause, " when this object was saved."));
  };
  const std::vector<Index> stamp = counts_field(reference, "stamp", 3, 3);
  if (file.stamp().bytes != stamp[0]) refuse("has another size than");
  const bool has_its_time = file.stamp() == system::FileStamp{stamp[0], stamp[1], stamp[2]};
  if (Rf_isNull(field(reference, "digest"))) {
    // Windows saved such references in whole seconds.
    const bool has_its_second = stamp[2] == 0 && file.stamp().seconds == stamp[1];
    if (!has_its_time && !has_its_second) refuse("has another time of change than");
    return;
  }
  const std::string digest = text_field(reference, "digest");
  if (has_its_time && file.incarnation() == text_field(reference, "incarnation")) {
    file.know_digest(digest);
  }
  if (file.digest() != digest) refuse("has other contents than");
}

}  // namespace

Array file_matrix(const std::shared_ptr<OpenFile>& file, SEXP cells, Device& device) {
  return matrix_of({file, cells}, device);
}

const OpenFile* file_of(const Buffer& buffer) {
  const FileCells* source = source_of(buffer);
  return source != nullptr ? source->file.get() : nullptr;
}

Array sent_by_reference(const Array& x) {
  const FileCells* source = source_of(*x.buffer);
  if (source == nullptr) return x;
  return {matrix_of({source->file, source->cells, true}, x.device()).buffer, x.layout};
}

bool is_saved_as_reference(const Array& x) {
  const FileCells* source = source_of(*x.buffer);
  return source != nullptr &&
         (source->is_sent || (x.bytes() > kMostBytesAlwaysSaved && will_last(*source->file)));
}

Rcpp::List reference_of(const Buffer& buffer) {
  const FileCells* source = source_of(buffer);
  const OpenFile& file = *source->file;
  file.check();
  Rcpp::List reference = Rcpp::List::create(Rcpp::Named("path") = file.path(),
                                            Rcpp::Named("stamp") = numbers_of(file.stamp()));
  for (const char* name : {"offset", "extents", "type", "bits", "table"}) {
    reference.push_back(field(source->cells, name), name);
  }
  if (!source->is_sent) {
    reference["digest"] = file.digest();
    reference["incarnation"] = file.incarnation();
  }
  return reference;
}

Array referred_matrix(SEXP reference, Device& device, SEXP path) {
  if (TYPEOF(reference) != VECSXP || text_field(reference, "path").empty()) refuse_damaged("file");
  try {
    const auto file =
        std::make_shared<OpenFile>(path_of(Rf_isNull(path) ? field(reference, "path") : path));
    check_against(reference, *file);
    return file_matrix(file, reference, device);
  } catch (const FileError& error) {
    throw FileError(text(error.what(),
                         " If the object's file has moved, say where to with gpuRelink(x, path)."));
  }
}

std::vector<double> numbers_of(const system::FileStamp& stamp) {
  return {number(stamp.bytes), number(stamp.seconds), number(stamp.nanoseconds)};
}

}  // namespace gpumat
