//! The system's packages that programs with a window need.

/// Each row has the prefixes of the names that a package provides, and then the package's name on
/// Debian and on Fedora.
const PACKAGES: [(&[&str], &str, &str); 8] = [
    (&["GL/glut", "GL/freeglut", "glut"], "freeglut3-dev", "freeglut-devel"),
    (&["GL/glew", "GL/glxew", "GLEW"], "libglew-dev", "glew-devel"),
    (&["GL/glu", "GLU"], "libglu1-mesa-dev", "mesa-libGLU-devel"),
    (&["GL"], "libgl-dev libgl1-mesa-dri", "mesa-libGL-devel mesa-dri-drivers"),
    (&["X11"], "libx11-dev", "libX11-devel"),
    (&["Xi"], "libxi-dev", "libXi-devel"),
    (&["Xmu"], "libxmu-dev", "libXmu-devel"),
    (&["Xvfb"], "xvfb libgl1-mesa-dri", "xorg-x11-server-Xvfb mesa-dri-drivers"),
];

/// Says how to install `name`, which is a header, a library as `-l` names it, or a program.
pub fn advice(name: &str) -> Option<String> {
    let has = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    PACKAGES.iter().find(|(starts, ..)| has(starts)).map(|(_, debian, fedora)| {
        format!("install it with `sudo apt install {debian}`, or `sudo dnf install {fedora}`")
    })
}
