import { type BufferGeometry, Float32BufferAttribute, Mesh, type Object3D, SkinnedMesh, Vector3 } from "three";

export function meshesOf(object: Object3D): Mesh[] {
  const meshes: Mesh[] = [];
  object.traverseVisible((node) => {
    if (node instanceof Mesh) meshes.push(node as Mesh);
  });
  return meshes;
}

/** Where a mesh draws each vertex now, in its own axes. */
export function pointsOf(mesh: Mesh): Vector3[] {
  const { count } = mesh.geometry.getAttribute("position");
  return Array.from({ length: count }, (_, index) => mesh.getVertexPosition(index, new Vector3()));
}

const stills = new WeakMap<BufferGeometry, BufferGeometry>();

/** A mesh's shape, for a copy that has neither its skeleton nor its morphs. */
export function stillGeometry(mesh: Mesh): BufferGeometry {
  if (!(mesh instanceof SkinnedMesh) && !mesh.morphTargetInfluences) return mesh.geometry;
  let still = stills.get(mesh.geometry);
  if (!still) {
    const places = pointsOf(mesh).flatMap((point) => point.toArray());
    still = mesh.geometry.clone().setAttribute("position", new Float32BufferAttribute(places, 3));
    still.morphAttributes = {};
    still.boundingBox = still.boundingSphere = null;
    still.deleteAttribute("normal").computeVertexNormals();
    stills.set(mesh.geometry, still);
  }
  return still;
}
