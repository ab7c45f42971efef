#include "daemon/net/media.h"

#include "base/memory.h"

#include <string.h>
#include <strings.h>

static const struct {
  const char *ending;
  rk_media media;
} known[] = {
    {".html", {"text/html; charset=utf-8"}},
    {".htm", {"text/html; charset=utf-8"}},
    {".js", {"text/javascript; charset=utf-8"}},
    {".mjs", {"text/javascript; charset=utf-8"}},
    {".cjs", {"text/javascript; charset=utf-8"}},
    {".css", {"text/css; charset=utf-8"}},
    {".txt", {"text/plain; charset=utf-8"}},
    {".ts", {"text/plain; charset=utf-8"}},
    {".lua", {"text/plain; charset=utf-8"}},
    {".glsl", {"text/plain; charset=utf-8"}},
    {".vert", {"text/plain; charset=utf-8"}},
    {".frag", {"text/plain; charset=utf-8"}},
    {".atlas", {"text/plain; charset=utf-8"}},
    {".wgsl", {"text/wgsl; charset=utf-8"}},
    {".md", {"text/markdown; charset=utf-8"}},
    {".csv", {"text/csv; charset=utf-8"}},
    {".tsv", {"text/tab-separated-values; charset=utf-8"}},
    {".vtt", {"text/vtt; charset=utf-8"}},
    {".json", {"application/json"}},
    {".map", {"application/json"}},
    {".tmj", {"application/json"}},
    {".tsj", {"application/json"}},
    {".ldtk", {"application/json"}},
    {".webmanifest", {"application/manifest+json"}},
    {".xml", {"application/xml"}},
    {".tmx", {"application/xml"}},
    {".xhtml", {"application/xhtml+xml"}},
    {".yaml", {"application/yaml"}},
    {".yml", {"application/yaml"}},
    {".wasm", {"application/wasm"}},
    {".pdf", {"application/pdf", .dense = true}},
    {".zip", {"application/zip", .dense = true}},
    {".gz", {"application/gzip", .dense = true}},
    {".br", {"application/octet-stream", .dense = true}},
    {".zst", {"application/octet-stream", .dense = true}},
    {".basis", {"application/octet-stream", .dense = true}},
    {".drc", {"application/octet-stream", .dense = true}},
    {".svg", {"image/svg+xml"}},
    {".png", {"image/png", .dense = true}},
    {".apng", {"image/apng", .dense = true}},
    {".jpg", {"image/jpeg", .dense = true}},
    {".jpeg", {"image/jpeg", .dense = true}},
    {".gif", {"image/gif", .dense = true}},
    {".webp", {"image/webp", .dense = true}},
    {".avif", {"image/avif", .dense = true}},
    {".jxl", {"image/jxl", .dense = true}},
    {".bmp", {"image/bmp"}},
    {".ico", {"image/x-icon"}},
    {".cur", {"image/x-icon"}},
    {".ktx", {"image/ktx"}},
    {".ktx2", {"image/ktx2"}},
    {".hdr", {"image/vnd.radiance"}},
    {".glb", {"model/gltf-binary"}},
    {".vrm", {"model/gltf-binary"}},
    {".gltf", {"model/gltf+json"}},
    {".obj", {"model/obj"}},
    {".mtl", {"model/mtl"}},
    {".stl", {"model/stl"}},
    {".dae", {"model/vnd.collada+xml"}},
    {".usdz", {"model/vnd.usdz+zip"}},
    {".mp3", {"audio/mpeg", .dense = true}},
    {".m4a", {"audio/mp4", .dense = true}},
    {".aac", {"audio/aac", .dense = true}},
    {".flac", {"audio/flac", .dense = true}},
    {".ogg", {"audio/ogg", .dense = true}},
    {".oga", {"audio/ogg", .dense = true}},
    {".opus", {"audio/ogg", .dense = true}},
    {".weba", {"audio/webm", .dense = true}},
    {".wav", {"audio/wav"}},
    {".mid", {"audio/midi"}},
    {".midi", {"audio/midi"}},
    {".mp4", {"video/mp4", .dense = true}},
    {".m4v", {"video/mp4", .dense = true}},
    {".mov", {"video/quicktime", .dense = true}},
    {".ogv", {"video/ogg", .dense = true}},
    {".webm", {"video/webm", .dense = true}},
    {".woff", {"font/woff", .dense = true}},
    {".woff2", {"font/woff2", .dense = true}},
    {".ttf", {"font/ttf"}},
    {".otf", {"font/otf"}},
};

rk_media rk_media_of(const char *path) {
  const char *ending = strrchr(path, '.');
  for (size_t i = 0; ending && i < RK_COUNT(known); i++)
    if (!strcasecmp(ending, known[i].ending)) return known[i].media;
  return (rk_media){"application/octet-stream"};
}
